// The marking page. Whatever a student wrote reaches the page through textContent alone.

const $ = id => document.getElementById(id);
const page = JSON.parse($("data").textContent);
const marks = new Marks(page, () => show());
const BLANK = { items: [], points: null, comment: "" };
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
const scaled = (given, { worth }) => (given.out_of ? (given.points * worth) / given.out_of : 0);

// null for an empty field, and NaN for one that holds no number.
function parsePoints(text) {
  const typed = text.trim().replace(",", ".").replace("−", "-");
  return typed ? (/^[+-]?(\d{1,4}\.?\d*|\.\d+)$/.test(typed) ? Number(typed) : NaN) : null;
}

// ---- Marks. An "answer" stands for all the students who gave it.

function itemsOf(q) {
  const own = [...marks.items.values()].filter(item => item.question === q.id && !q.items.some(i => i.id === item.id));
  return [...q.items, ...own.map(item => ({ ...item, points: scaled(item, q), isOwn: true }))];
}

const givesPoints = mark => mark.items.length > 0 || mark.points !== null;
const isBlank = mark => !givesPoints(mark) && !mark.comment.trim();
const versionsOf = (q, a) => a.students.flatMap(student => marks.of(q.id, student.alias));

function markOf(q, a) {
  const versions = versionsOf(q, a), mark = versions.find(each => !isBlank(each)) ?? versions[0] ?? BLANK;
  if (isBlank(mark)) return BLANK;
  const known = itemsOf(q).map(item => item.id);
  const points = mark.points === null || !mark.out_of ? null : scaled(mark, q);
  return { items: mark.items.filter(id => known.includes(id)), points, comment: mark.comment };
}

// The same sum as points_of in merge.py.
function pointsOf(q, mark) {
  const sum = itemsOf(q).reduce((sum, item) => sum + (mark.items.includes(item.id) ? item.points : 0), mark.points ?? 0);
  return hundredths(Math.min(Math.max(sum, 0), q.worth));
}

// Why the mark that is shown does not yet count for everyone who gave the answer.
function doubtAbout(q, a) {
  if (versionsOf(q, a).every(isBlank)) return "";
  for (const student of a.students) {
    const [mark, rival] = marks.of(q.id, student.alias);
    if (!mark || isBlank(mark)) return "Since you marked this answer, another student has given it.";
    if (mark.answer !== student.answer) return "This answer has changed since you marked it.";
    if (rival) return "You marked this answer in two browsers.";
    if (!mark.items.every(id => itemsOf(q).some(item => item.id === id))) return "An item that you chose has left the rubric.";
  }
  return "";
}

function isDone(q, a) {
  const mark = markOf(q, a);
  return (q.worth ? givesPoints(mark) : !isBlank(mark)) && !doubtAbout(q, a);
}

function give(answers, mark, { undoable = true } = {}) {
  const students = answers.flatMap(a => a.students);
  if (undoable) {
    steps.push({ question, answer, before: students.map(s => [s, marks.of(question.id, s.alias)[0]]) });
  }
  for (const student of students) {
    marks.set(question.id, student.alias, { ...mark, answer: student.answer, out_of: question.worth });
  }
  showMark();
}

const change = (fields, options) => give([answer], { ...markOf(question, answer), ...fields }, options);
const alikeOpen = () => question.answers.filter(a => a !== answer && a.alike === answer.alike && isBlank(markOf(question, a)));

function toggle(item) {
  if (!item) return;
  const { items } = markOf(question, answer);
  change({ items: items.includes(item.id) ? items.filter(id => id !== item.id) : [...items, item.id] });
}

function undo() {
  const step = steps.pop();
  if (!step) return;
  for (const [student, mark] of step.before) {
    marks.set(step.question.id, student.alias, mark ?? { ...BLANK, answer: student.answer });
  }
  go(step.question, step.answer);
}

// ---- Moving

function go(q, a) {
  if (answer && !isBlank(markOf(question, answer))) question.lastMark = markOf(question, answer);
  const isNew = q !== question;
  question = q;
  answer = a ?? q.answers.find(each => !isDone(q, each)) ?? q.answers[0];
  marks.position = [q.id, answer.students[0].alias];
  document.activeElement?.blur();
  $("item-form").hidden = true;
  say("message", "");
  if (isNew) listAnswers();
  show();
  if ($("text").getBoundingClientRect().top < 0) $("question").scrollIntoView();
}

function next() {
  if (doubtAbout(question, answer)) change({});
  const rotated = (list, from) => [...list.slice(list.indexOf(from)), ...list.slice(0, list.indexOf(from))];
  for (const q of rotated(page.questions, question)) {
    const open = (q === question ? rotated(q.answers, answer) : q.answers).find(a => a !== answer && !isDone(q, a));
    if (open) return go(q, open);
  }
  document.activeElement?.blur();
  say("message", isDone(question, answer) ? "Everything is marked. Press S, and send the file to the instructor." : "This is the last answer without a mark.");
}

const step = by => go(question, question.answers[question.answers.indexOf(answer) + by] ?? answer);
const turn = by => go(page.questions[page.questions.indexOf(question) + by] ?? question);

// ---- Showing

function listAnswers() {
  for (const [at, a] of question.answers.entries()) {
    const size = a.students.length > 1 ? make("b", {}, `${a.students.length} × `) : "";
    a.row = make("button", { tabIndex: -1, onclick: () => go(question, a) }, make("span", {}, size, a.text.slice(0, 80)), make("i"));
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
  showMark();
  const list = $("answers"), top = answer.row.offsetTop;
  if (top < list.scrollTop || top > list.scrollTop + list.clientHeight - 40) list.scrollTop = top - list.clientHeight / 3;
}

function showItem(item, at, mark) {
  const choice = make("button", { onclick: () => toggle(item), ariaPressed: String(mark.items.includes(item.id)) },
    make("kbd", {}, at < 10 ? String((at + 1) % 10) : "·"), make("span", { dir: "auto" }, item.says),
    make("b", {}, question.worth ? signed(item.points) : ""));
  return make("div", {}, choice, item.isOwn ? make("button", { className: "edit screen", onclick: () => editItem(item) }, "Edit") : "");
}

function showMark() {
  marks.keep();
  const mark = markOf(question, answer), doubt = doubtAbout(question, answer);
  const dispute = answer.dispute && `When this page was written, the markers disagreed: ${answer.dispute}.`;
  say("warning", doubt ? `${doubt} Press Enter to keep the mark shown, or change it.` : dispute);
  $("items").replaceChildren(...itemsOf(question).map((item, at) => showItem(item, at, mark)));
  const total = make("b", {}, givesPoints(mark) ? String(pointsOf(question, mark)) : "–");
  $("total").replaceChildren(...(question.worth ? [total, ` / ${question.worth}`] : ["no points"]));
  $("points-label").hidden = !question.worth;
  if (document.activeElement !== $("points")) {
    $("points").value = mark.points === null ? "" : hundredths(mark.points);
    $("points").setCustomValidity("");
  }
  if (document.activeElement !== $("comment")) $("comment").value = mark.comment;
  const alike = alikeOpen();
  $("alike").hidden = !alike.length;
  $("spread").disabled = isBlank(mark);
  say("alike-count", `${count(alike.length, "answer")} much like this one`);
  $("alike-list").replaceChildren(...alike.map(showAlike));
  showProgress();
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
  $("questions").replaceChildren(...page.questions.map(q => {
    const value = students(q.answers.filter(a => isDone(q, a))), max = students(q.answers);
    return make("button", { onclick: () => go(q), ariaCurrent: String(q === question) },
      make("span", {}, q.id.split(".").pop().replace(/^[^a-z]+$/, name => name.toLowerCase().replaceAll("_", " "))), make("small", {}, `${value} / ${max}`), make("progress", { value, max }));
  }));
  for (const a of question.answers) {
    const done = isDone(question, a) ? (question.worth ? String(pointsOf(question, markOf(question, a))) : "✓") : "";
    const text = done + (a.dispute || doubtAbout(question, a) ? " !" : "");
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
  $("item-points").value = item ? hundredths(item.points) : "";
  $("item-form").hidden = false;
  $("item-says").focus();
}

function keepItem(event) {
  event.preventDefault();
  const says = $("item-says").value.trim(), points = parsePoints($("item-points").value) ?? 0;
  if (!says) return;
  const item = { id: `added-${randomId()}`, ...editedItem, question: question.id, says, points, out_of: question.worth };
  marks.setItem(item);
  document.activeElement.blur();
  $("item-form").hidden = true;
  if (editedItem) showMark();
  else toggle(item);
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
  show();
  say("message", fault ?? `The marks in ${file.name} are loaded.`);
}

// ---- Keys and buttons

const spread = () => isBlank(markOf(question, answer)) || give(alikeOpen(), markOf(question, answer));
const typeIn = id => ($(id).focus(), id === "points" && $(id).select());
const KEYS = {
  enter: next, arrowleft: () => step(-1), arrowright: () => step(1), "[": () => turn(-1), "]": () => turn(1),
  ".": () => question.lastMark && change(question.lastMark), l: spread, x: () => change(BLANK), z: undo,
  c: () => typeIn("comment"), p: () => typeIn("points"), n: () => editItem(),
  a: () => $("files").querySelector("a")?.click(), s: save, "?": () => $("keys").showModal(),
};
const BUTTONS = {
  save, undo, next, spread, previous: KEYS.arrowleft, following: KEYS.arrowright, "new-item": KEYS.n,
  load: () => $("file").click(), "show-keys": KEYS["?"], "hide-keys": () => $("keys").close(),
};

function actionFor({ key, code, target, ctrlKey, metaKey, altKey }) {
  const name = key.toLowerCase();
  if ($("keys").open) return null;
  // AltGr, which some keyboards need for brackets, counts as Ctrl and Alt together.
  if ((ctrlKey || metaKey) && !altKey) return { s: save, enter: next }[name];
  if (target.matches("input, textarea")) {
    if (name === "escape") return () => (target.blur(), ($("item-form").hidden = true), showMark());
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
addEventListener("click", event => event.detail && event.target.closest("button, a")?.blur());
addEventListener("beforeunload", event => marks.unsaved && !marks.isKept && event.preventDefault());
for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = () => action();
$("file").onchange = load;
$("item-form").onsubmit = keepItem;
for (const field of [$("points"), $("item-points")]) {
  field.addEventListener("input", () => field.setCustomValidity(Number.isNaN(parsePoints(field.value)) ? "Write a number, such as 2.5 or -1." : ""));
}
// All that is typed into a field in one visit is one step to undo.
for (const [id, read] of [["points", text => parsePoints(text)], ["comment", text => text.toWellFormed?.() ?? text]]) {
  let undoable;
  $(id).onfocus = () => (undoable = true);
  $(id).addEventListener("input", () => {
    const value = read($(id).value);
    change({ [id]: Number.isNaN(value) ? null : value }, { undoable });
    undoable = false;
  });
}

const [lastQuestion, lastAlias] = marks.position ?? [];
const start = page.questions.find(q => q.id === lastQuestion) ?? page.questions[0];
go(start, start.answers.find(a => a.students.some(student => student.alias === lastAlias)));
