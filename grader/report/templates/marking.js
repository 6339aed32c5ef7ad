// The marking page. Whatever a student wrote reaches the page through textContent alone.

const $ = id => document.getElementById(id);
const page = JSON.parse($("data").textContent);
const marks = new Marks(page, () => regroup());
const BLANK = { items: [], points: null, comment: "", overrules: [] };
const steps = [];
let question, answer, editedItem;

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function say(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const hundredths = points => Math.round(points * 100 + 1e-7) / 100;
const signed = points => (points < 0 ? "−" : points ? "+" : "") + hundredths(Math.abs(points));
const scaled = (given, { worth }) => (given.out_of ? (given.points * worth) / given.out_of : given.points);

// null for an empty field, and NaN for one that holds no number which the question allows.
function parsePoints(text) {
  const typed = text.trim().replace(",", ".").replace("−", "-");
  return typed ? (/^[+-]?(\d+\.?\d*|\.\d+)$/.test(typed) && Math.abs(typed) <= question.worth ? Number(typed) : NaN) : null;
}

// ---- Marks. An "answer" stands for all the students who gave it and have the same mark.

function itemsOf(q) {
  const own = [...marks.items.values()].filter(item => item.question === q.id && !q.items.some(i => i.id === item.id));
  return [...q.items, ...own.map(item => ({ ...item, points: scaled(item, q), isOwn: true }))];
}

const isBlank = mark => !mark.items.length && mark.points === null && !mark.comment.trim();
const placeOf = (q, student) => ({ question: q.id, student: student.alias, answer: student.answer });
const versionsOf = (q, a) => marks.of(placeOf(q, a.students[0]));

function markOf(q, a) {
  const mark = versionsOf(q, a).find(each => !isBlank(each));
  if (!mark) return BLANK;
  const items = mark.items.filter(id => itemsOf(q).some(item => item.id === id));
  const points = mark.points === null ? null : scaled(mark, q);
  return { items, points, comment: mark.comment, overrules: mark.overrules ?? [], out_of: mark.out_of };
}

// These two follow Marks.row in weighing.py.
const chosen = (q, mark) => itemsOf(q).filter(item => mark.items.includes(item.id));
const givesPoints = (q, mark) => mark.points !== null || chosen(q, mark).some(item => mark.out_of || item.points || item.isListed);
const pointsOf = (q, mark) => hundredths(Math.min(Math.max(chosen(q, mark).reduce((sum, item) => sum + item.points, mark.points ?? 0), 0), q.worth));

// Students whose marks differ are shown apart, so that no key can change a mark that is not on the screen.
function regroup() {
  const student = answer?.students[0];
  for (const q of page.questions) {
    q.answers = (q.given ??= q.answers).flatMap(a => {
      const parts = new Map();
      for (const each of a.students) {
        const given = marks.of(placeOf(q, each)).filter(mark => !isBlank(mark));
        const key = JSON.stringify(given.map(mark => [mark.items, mark.points, mark.out_of, mark.comment, mark.overrules ?? []]));
        parts.set(key, [...(parts.get(key) ?? []), each]);
      }
      return [...parts.values()].map(students => ({ ...a, students }));
    });
  }
  steps.length = 0;
  if (!student) return;
  answer = question.answers.find(a => a.students.includes(student));
  listAnswers();
  show();
}

function unsettled(q, a) {
  const mark = markOf(q, a), own = givesPoints(q, mark) && pointsOf(q, mark);
  const others = a.rivals.filter(other => other.marker !== page.marker && other.version && other.score !== null);
  return others.filter(other => other.score !== own && !mark.overrules.includes(other.version));
}

// Why the mark that is shown does not count until it is given again.
function doubtAbout(q, a) {
  const given = versionsOf(q, a).filter(mark => !isBlank(mark));
  if (given.length > 1) return "You marked this answer in two browsers.";
  return given[0]?.items.length > markOf(q, a).items.length ? "An item that you chose has left the rubric." : "";
}

function isDone(q, a) {
  const mark = markOf(q, a);
  return (q.worth ? givesPoints(q, mark) : !isBlank(mark)) && !doubtAbout(q, a) && !unsettled(q, a).length;
}

// An answer in the same words that has a mark, where this one has none.
function twin() {
  return isBlank(markOf(question, answer)) && question.answers.find(a => a.words === answer.words && isDone(question, a));
}

function give(answers, fields, { undoable = true } = {}) {
  const places = answers.flatMap(a => a.students.map(student => [placeOf(question, student), markOf(question, a)]));
  const before = places.map(([place]) => [place, marks.of(place).find(mark => !isBlank(mark)) ?? BLANK]);
  if (undoable) steps.push({ question, answer, undo: () => before.forEach(([place, mark]) => marks.set(place, mark)) });
  for (const [place, mark] of places) marks.set(place, { ...mark, ...fields, out_of: question.worth });
  showMark();
}

const change = (fields, options) => give([answer], fields, options);
// A comment was written to one student, so it is never copied to another.
const verdict = ({ items, points }) => ({ items, points });
const alikeOpen = () => question.answers.filter(a => a !== answer && a.alike === answer.alike && isBlank(markOf(question, a)));

function toggle(item) {
  if (!item) return;
  const { items } = markOf(question, answer);
  change({ items: items.includes(item.id) ? items.filter(id => id !== item.id) : [...items, item.id] });
}

// Give the points of another mark, with those of its items that this page has.
function adopt(other) {
  const items = chosen(question, other).map(item => item.id);
  const rest = hundredths((other.score ?? 0) - chosen(question, other).reduce((sum, item) => sum + item.points, 0));
  const isMet = other.score === null || (items.length > 0 && pointsOf(question, { items, points: null }) === other.score);
  change({ items, points: isMet ? null : rest });
}

// Settle a dispute with one's own mark, or give a changed answer the mark that it had.
function keep() {
  const mark = markOf(question, answer), others = unsettled(question, answer).map(other => other.version);
  if (others.length && givesPoints(question, mark)) change({ overrules: [...mark.overrules, ...others] });
  else if (answer.oldMarks.length) adopt(answer.oldMarks.find(other => other.marker === page.marker) ?? answer.oldMarks[0]);
}

function undo() {
  const step = steps.pop();
  step?.undo();
  if (step) go(step.question, step.answer);
}

// ---- Moving

function go(q, a) {
  if (answer && isDone(question, answer)) question.lastMark = verdict(markOf(question, answer));
  const isNew = q !== question;
  question = q;
  answer = a ?? q.answers.find(each => !isDone(q, each)) ?? q.answers[0];
  marks.position = [page.questions.indexOf(q), answer.students[0].alias];
  leaveField();
  say("message", "");
  if (isNew) listAnswers();
  show();
  if ($("answer").getBoundingClientRect().top < 0) $("question").scrollIntoView();
}

function leaveField() {
  if (document.activeElement?.matches("input, textarea, #item-form *")) document.activeElement.blur();
  $("item-form").hidden = true;
  check($("item-points"), "");
}

function next() {
  if (doubtAbout(question, answer)) change({});
  else if (twin()) change(verdict(markOf(question, twin())));
  const rotated = (list, from) => [...list.slice(list.indexOf(from)), ...list.slice(0, list.indexOf(from))];
  for (const q of rotated(page.questions, question)) {
    const open = (q === question ? rotated(q.answers, answer) : q.answers).find(a => a !== answer && !isDone(q, a));
    if (open) return go(q, open);
  }
  leaveField();
  say("message", isDone(question, answer) ? "Everything is marked. Press S, and send the file to the instructor." : "This is the last answer that is open.");
}

const step = by => go(question, question.answers[question.answers.indexOf(answer) + by] ?? answer);
const turn = by => go(page.questions[page.questions.indexOf(question) + by] ?? question);

// ---- Showing

function listAnswers() {
  for (const [at, a] of question.answers.entries()) {
    const size = a.students.length > 1 ? make("b", {}, `${a.students.length} × `) : "";
    a.row = make("button", { tabIndex: -1, onclick: () => go(question, a) }, make("span", {}, size, (a.text || a.students[0].name || a.code).slice(0, 80)), make("i"));
    a.row.classList.toggle("first", a.alike !== question.answers[at - 1]?.alike);
  }
  $("answers").replaceChildren(...question.answers.map(a => a.row));
}

function showFile(file, isFirst) {
  if (file.type === "text/plain") return make("figure", {}, make("figcaption", {}, file.name), make("pre", {}, file.text));
  // The type is the one that the grader found in the file's first bytes, so no page can pass as a picture.
  file.url ??= file.href ?? URL.createObjectURL(new Blob([Uint8Array.from(atob(file.data), c => c.charCodeAt(0))], { type: file.type }));
  const link = make("a", { href: file.url, target: "_blank", rel: "noopener noreferrer" }, file.name);
  if (file.type === "application/octet-stream") link.download = file.name;
  const picture = file.data && file.type.startsWith("image/") ? make("img", { src: file.url, alt: file.name }) : "";
  return make("figure", {}, make("figcaption", {}, link, " ", isFirst ? make("kbd", {}, "A") : ""), picture);
}

function show() {
  const names = answer.students.map(student => student.name).filter(Boolean), size = answer.students.length;
  const listed = names.slice(0, 6).join(", ") + (names.length > 6 ? ` and ${names.length - 6} more` : "");
  say("question", question.question || question.id);
  say("guide", question.guide);
  $("who").textContent = size > 1 ? `The same from ${size} students${listed && ": "}${listed}` : listed || "One student";
  say("place", `${question.answers.indexOf(answer) + 1} of ${question.answers.length}`);
  say("text", answer.text);
  say("attention", answer.attention);
  say("code", answer.code);
  say("run", answer.table === null ? "" : answer.table ? "The student's own run:" : "No run of this experiment was handed in.");
  say("table", answer.table ?? "");
  const files = answer.files.map(id => page.files[id]), first = files.find(file => file.type !== "text/plain");
  $("files").replaceChildren(...files.map(file => showFile(file, file === first)));
  $("before").hidden = !answer.oldMarks.length;
  const changes = answer.changes ?? [], isSame = changes.length && changes.every(([tag]) => tag === "span");
  $("changes").replaceChildren(...(isSame ? ["The words are the same. An attachment, or other code that they rest on, differs."] : changes.map(([tag, text]) => make(tag, {}, text))));
  $("old-marks").replaceChildren(...answer.oldMarks.map(other => showOpinion(other, answer.oldMarks.length > 1)));
  $("dispute").hidden = !answer.rivals.length;
  $("rivals").replaceChildren(...answer.rivals.map(other => showOpinion(other, true)));
  showMark();
  const list = $("answers"), top = answer.row.offsetTop;
  if (top < list.scrollTop || top > list.scrollTop + list.clientHeight - 40) list.scrollTop = top - list.clientHeight / 3;
}

function showOpinion(other, isChoice) {
  const points = other.score === null ? "" : `: ${other.score} / ${question.worth}`;
  const button = !isChoice ? "" : points && make("button", { className: "screen points", onclick: () => adopt(other) }, "Give these points");
  return make("blockquote", {}, make("p", { className: "line" }, make("b", {}, other.marker + points), button),
    make("p", { className: "prose", dir: "auto" }, other.reasons || "No reason given."));
}

function showItem(item, at, mark) {
  const choice = make("button", { id: `item-${at}`, onclick: () => toggle(item), ariaPressed: String(mark.items.includes(item.id)) },
    make("kbd", {}, at < 10 ? String((at + 1) % 10) : "·"), make("span", { dir: "auto" }, item.says),
    make("b", {}, question.worth ? signed(item.points) : ""));
  return make("div", {}, choice, item.isOwn ? make("button", { id: `edit-${at}`, className: "edit screen", onclick: () => editItem(item) }, "Edit") : "");
}

function showMark() {
  marks.keep();
  const mark = markOf(question, answer), doubt = doubtAbout(question, answer), focused = document.activeElement?.id;
  const same = twin() && `You have marked the same words for another student${question.worth ? `: ${pointsOf(question, markOf(question, twin()))} / ${question.worth}` : ""}.`;
  say("warning", doubt ? `${doubt} Press Enter to keep the mark shown, or change it.` : same && `${same} Press Enter to give that here too, or choose another.` || "");
  const isDisputed = unsettled(question, answer).length > 0, isInFormgrader = answer.rivals.some(other => !other.version);
  say("dispute-state", isDisputed ? "The markers disagree." : isInFormgrader ? "Your points and those in the formgrader have to be equal." : "Settled, once you save.");
  $("dispute").classList.toggle("calm", !isDisputed && !isInFormgrader);
  $("overrule").hidden = !isDisputed;
  $("overrule").disabled = !givesPoints(question, mark);
  const comments = answer.students.flatMap(commentsOf).length;
  $("open-code").hidden = !page.code[answer.students[0].code].length;
  say("comment-count", comments ? `(${count(comments, "comment")})` : "");
  $("items").replaceChildren(...itemsOf(question).map((item, at) => showItem(item, at, mark)));
  const total = make("b", {}, givesPoints(question, mark) ? String(pointsOf(question, mark)) : "–");
  $("total").replaceChildren(...(question.worth ? [total, ` / ${question.worth}`] : ["no points"]));
  $("points-label").hidden = $("item-points-label").hidden = !question.worth;
  if (document.activeElement !== $("points")) {
    $("points").value = mark.points === null ? "" : hundredths(mark.points);
    check($("points"), "");
  }
  if (document.activeElement !== $("comment")) $("comment").value = mark.comment;
  const alike = alikeOpen();
  $("alike").hidden = !alike.length;
  $("spread").disabled = !isDone(question, answer);
  say("alike-count", `${count(alike.length, "answer")} much like this one`);
  $("alike-list").replaceChildren(...alike.map(showAlike));
  showProgress();
  // Its button may have been made anew.
  if (focused && document.activeElement === document.body) $(focused)?.focus();
}

// The words that the present answer lacks are marked, as one "not" can turn an answer round.
function showAlike(other) {
  const bare = word => word.toLowerCase().replace(/[.,;:]+$/, "");
  const words = text => text.split(/(\s+)/), whole = a => [a.text, a.code].join("\n").trim();
  const here = new Set(words(whole(answer)).map(bare));
  const parts = words(whole(other)).map(word => (here.has(bare(word)) || !word.trim() ? word : make("mark", {}, word)));
  return make("li", { className: "prose", dir: "auto" }, ...parts);
}

function showProgress() {
  const students = answers => answers.reduce((sum, a) => sum + a.students.length, 0);
  $("questions").replaceChildren(...page.questions.map((q, at) => {
    const value = students(q.answers.filter(a => isDone(q, a))), max = students(q.answers);
    return make("button", { id: `question-${at}`, onclick: () => go(q), ariaCurrent: String(q === question) },
      make("span", {}, q.id.split(".").pop().replace(/^[^a-z]+$/, name => name.toLowerCase().replaceAll("_", " "))), make("small", {}, `${value} / ${max}`), make("progress", { value, max }));
  }));
  for (const a of question.answers) {
    const done = isDone(question, a) ? (question.worth ? String(pointsOf(question, markOf(question, a))) : "✓") : "";
    const text = done + (unsettled(question, a).length || doubtAbout(question, a) ? " !" : "");
    if (a.row.lastChild.textContent !== text) a.row.lastChild.textContent = text;
    a.row.classList.toggle("current", a === answer);
  }
  $("unsaved").textContent = !marks.isKept ? "This browser cannot keep your work. Save before you leave."
    : marks.unsaved ? "Kept in this browser, not yet saved" : "";
}

// ---- The marker's own rubric items, and files

function editItem(item) {
  editedItem = item && marks.items.get(item.id);
  $("item-says").value = item?.says ?? "";
  $("item-points").value = item && question.worth ? hundredths(item.points) : "";
  check($("item-points"), "");
  $("item-form").hidden = false;
  $("item-says").focus();
}

function keepItem(event) {
  event.preventDefault();
  const says = $("item-says").value.trim(), points = parsePoints($("item-points").value) ?? 0;
  if (!says) return;
  const before = editedItem, item = { id: `added-${randomId()}`, points, out_of: 0, ...before, question: question.id, says };
  marks.setItem(question.worth ? { ...item, points, out_of: question.worth } : item);
  leaveField();
  if (!before) return toggle(item);
  steps.push({ question, answer, undo: () => marks.setItem(before) });
  showMark();
}

// Say at once what is wrong with the points that were typed, if anything is.
function check(field, text = field.value) {
  const fault = Number.isNaN(parsePoints(text)) ? `“${text}” does not count. Write a number from −${question.worth} to ${question.worth}, such as 0.5.` : "";
  field.setCustomValidity(fault);
  say(`${field.id}-fault`, fault);
}

function save() {
  const href = URL.createObjectURL(new Blob([JSON.stringify(marks.file())], { type: "application/json" }));
  const download = `marks-${page.marker}.json`;
  make("a", { href, download }).click();
  marks.unsaved = false;
  showMark();
  say("message", `Your browser is saving ${download}. Send it to the instructor, or put it in the output folder.`);
}

async function load() {
  const [file] = $("file").files;
  if (!file) return;
  const fault = marks.load(await file.text());
  $("file").value = "";
  regroup();
  say("message", fault ?? `The marks in ${file.name} are loaded.`);
}

// ---- Keys and buttons

const spread = () => isDone(question, answer) && give(alikeOpen(), verdict(markOf(question, answer)));
const typeIn = id => ($(id).focus(), id === "points" && $(id).select());
const KEYS = {
  enter: next, arrowleft: () => step(-1), arrowright: () => step(1), "[": () => turn(-1), "]": () => turn(1),
  ".": () => question.lastMark && change(question.lastMark), l: spread, x: () => change(BLANK), z: undo,
  c: () => typeIn("comment"), p: () => typeIn("points"), n: () => editItem(), k: keep, o: openCode,
  a: () => $("files").querySelector("a")?.click(), s: save, "?": () => $("keys").showModal(),
};
const BUTTONS = {
  save, undo, next, spread, previous: KEYS.arrowleft, following: KEYS.arrowright, "new-item": KEYS.n,
  overrule: keep, "keep-old": keep, "open-code": openCode, "close-code": () => $("listing").close(),
  load: () => $("file").click(), "show-keys": KEYS["?"], "hide-keys": () => $("keys").close(),
};

function actionFor({ key, code, target, ctrlKey, metaKey, altKey }) {
  const name = key.toLowerCase();
  if (document.querySelector("dialog[open]")) return null;
  // AltGr, which some keyboards need for brackets, counts as Ctrl and Alt together.
  if ((ctrlKey || metaKey) && !altKey) return { s: save, enter: () => $("points").reportValidity() && next() }[name];
  if (target.matches("input, textarea")) {
    if (name === "escape") return () => (leaveField(), showMark());
    return name === "enter" && target === $("points") ? () => target.reportValidity() && next() : null;
  }
  if ((name === "enter" && target.matches("button, a")) || (altKey && !"[]".includes(name))) return null;
  const digit = KEYS[name] ? null : /^\d$/.test(key) ? key : /^Digit(\d)$/.exec(code)?.[1];
  return digit ? () => toggle(itemsOf(question)[(Number(digit) + 9) % 10]) : KEYS[name];
}

addEventListener("keydown", event => {
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});
// After a click, Enter must go on to the next answer, and not press that button again.
addEventListener("click", event => event.detail && document.activeElement.closest("button:not(dialog *), a")?.blur());
addEventListener("beforeunload", event => marks.unsaved && !marks.isKept && event.preventDefault());
for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = () => action();
$("file").onchange = load;
$("listing").onclose = () => (document.activeElement.blur(), showMark());
$("listing").onkeydown = moveInCode;
$("author").onchange = showCode;
$("item-form").onsubmit = keepItem;
for (const field of [$("points"), $("item-points")]) field.addEventListener("input", () => check(field));
$("points").onblur = ({ target }) => target.validity.valid || say("message", target.validationMessage);
// All that is typed into a field in one visit is one step to undo.
for (const [id, read] of [["points", text => parsePoints(text)], ["comment", text => text.toWellFormed?.() ?? text]]) {
  let undoable, before;
  $(id).onfocus = () => ([undoable, before] = [true, markOf(question, answer)[id]]);
  $(id).addEventListener("input", () => {
    const value = read($(id).value);
    change({ [id]: Number.isNaN(value) ? before : value }, { undoable });
    undoable = false;
  });
}

regroup();
const [lastQuestion, lastAlias] = marks.position ?? [];
const isOpen = q => q.answers.some(a => !isDone(q, a));
const start = [page.questions[lastQuestion], ...page.questions].find(q => q && isOpen(q)) ?? page.questions[lastQuestion] ?? page.questions[0];
go(start, start.answers.find(a => a.students.some(student => student.alias === lastAlias)));
