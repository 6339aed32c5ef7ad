// A student's code on the marking page. A comment on a line is a mark on the block that holds the line.

function linesOf(student) {
  return page.code[student.code].flatMap(([digest, label, start, lines]) => lines.map((line, at) => ({
    label, number: start + at, text: page.lines[line], place: { question: `line ${at}`, student: student.alias, answer: digest },
  })));
}

// Two browsers may each have written one.
const commentAt = place => marks.of(place).map(mark => mark.comment).filter(Boolean).join("\n");
const commentsOf = student => linesOf(student).filter(line => commentAt(line.place));

function commentBox({ place, number }) {
  const box = make("textarea", { value: commentAt(place), rows: 2, maxLength: 5000, dir: "auto", ariaLabel: `Comment on line ${number}` });
  box.oninput = () => {
    marks.set(place, { ...BLANK, comment: box.value.toWellFormed?.() ?? box.value });
    marks.keep();
  };
  return box;
}

function showLine(line) {
  const row = make("button", { tabIndex: -1 }, make("i", {}, `${String(line.number).padStart(4)}  `), line.text);
  row.style.setProperty("--indent", `${Math.min(line.text.search(/\S|$/), 24)}ch`);
  row.onclick = () => {
    if (!row.nextSibling?.matches("textarea")) row.after(commentBox(line));
    row.nextSibling.focus();
  };
  return [...(line.number === 1 ? [make("h3", {}, line.label)] : []), row, ...(commentAt(line.place) ? [commentBox(line)] : [])];
}

function showCode() {
  const lines = linesOf(answer.students[$("author").selectedIndex]), name = question.id.split(".").pop();
  $("lines").replaceChildren(...lines.flatMap(showLine));
  const own = lines.findLastIndex(line => /^\s*(?:def |class )(\w+)|^(\w+) *[:=]/.exec(line.text)?.includes(name));
  const row = $("lines").querySelectorAll("button")[Math.max(own, 0)];
  row?.scrollIntoView();
  row?.focus();
}

function openCode() {
  if ($("open-code").hidden) return;
  $("author").replaceChildren(...answer.students.map((student, at) => make("option", {}, student.name || `Student ${at + 1}`)));
  $("listing").showModal();
  showCode();
}

function moveInCode(event) {
  const { key, target } = event, rows = [...$("lines").querySelectorAll("button")];
  const by = target.matches("#lines button") && { ArrowUp: -1, ArrowDown: 1 }[key];
  if (by) rows[rows.indexOf(target) + by]?.focus();
  else if (key === "Escape" && target.matches("textarea")) {
    target.previousSibling.focus();
    if (!target.value) target.remove();
  } else return;
  event.preventDefault();
}
