"use strict";
// One marker's marks: kept in the browser, and written to the file that grades/marks/saved.py reads.

const randomId = () => crypto.getRandomValues(new Uint32Array(2)).reduce((id, n) => id + n.toString(36), "");

// The same rule as Mark.replaces in record.py. Clocks of different browsers are never compared.
const hasSeen = (one, other) => Object.entries(other.seen).every(([browser, at]) => (one.seen[browser] ?? 0) >= at);
// A mark belongs to one student's words, which `answer` is the digest of.
const keyOf = ({ question, student, answer }) => `${question} ${student} ${answer}`;

class Marks {
  constructor(page, onElsewhere) {
    this.page = page;
    this.place = `grader-marks ${page.folder} ${page.marker}`;
    // For each answer, the versions of its mark that no other replaces: one, unless two browsers differ.
    this.versions = new Map();
    this.items = new Map();
    this.unsaved = false;
    this.position = null;
    this.browser = randomId();
    this.isKept = true;
    this.take(page);
    try {
      this.browser = localStorage["grader-browser"] ??= this.browser;
      this.position = this.recall()?.position;
    } catch {
      this.isKept = false;
    }
    addEventListener("storage", event => {
      if (event.key !== this.place || !this.recall()) return;
      // Without this, two tabs would answer each other for ever.
      this.isFollowing = true;
      onElsewhere();
      this.isFollowing = false;
    });
  }

  of(place) {
    return this.versions.get(keyOf(place)) ?? [];
  }

  set(place, fields) {
    const seen = {};
    for (const version of this.of(place)) {
      for (const [browser, at] of Object.entries(version.seen)) seen[browser] = Math.max(at, seen[browser] ?? 0);
    }
    seen[this.browser] = Math.max(Date.now(), (seen[this.browser] ?? 0) + 1);
    this.versions.set(keyOf(place), [{ ...fields, ...place, seen }]);
    this.unsaved = true;
  }

  setItem(item) {
    this.items.set(item.id, { ...item, changed: Math.max(Date.now(), (this.items.get(item.id)?.changed ?? 0) + 1) });
    this.unsaved = true;
  }

  take({ marks, items }) {
    for (const mark of marks) {
      const kept = this.of(mark);
      if (!kept.some(other => hasSeen(other, mark))) {
        this.versions.set(keyOf(mark), [...kept.filter(other => !hasSeen(mark, other)), mark]);
      }
    }
    for (const item of items) {
      if (item.changed >= (this.items.get(item.id)?.changed ?? 0)) this.items.set(item.id, item);
    }
  }

  recall() {
    const kept = JSON.parse(localStorage.getItem(this.place));
    if (kept) {
      this.take(kept);
      this.unsaved = kept.unsaved;
    }
    return kept;
  }

  keep() {
    if (this.isFollowing) return;
    try {
      localStorage.setItem(this.place, JSON.stringify({ ...this.file(), unsaved: this.unsaved, position: this.position }));
      this.isKept = true;
    } catch {
      this.isKept = false;
    }
  }

  file() {
    const { format, folder, marker } = this.page;
    const marks = [...this.versions.values()].flat();
    return { kind: "grader marks", format, folder, marker, items: [...this.items.values()], marks };
  }

  // Returns what is wrong with the file, if anything is.
  load(text) {
    let file;
    try {
      file = JSON.parse(text);
    } catch {}
    const isMark = mark => mark?.seen && Array.isArray(mark.items) && typeof mark.comment === "string";
    if (file?.kind !== "grader marks" || !Array.isArray(file.items) || !file.marks?.every?.(isMark)) {
      return "That is not a whole file of marks. Choose one that Save wrote.";
    }
    if (file.folder !== this.page.folder) return "That file holds marks for another assignment.";
    if (file.marker !== this.page.marker) return `That file holds the marks of ${file.marker}, not yours.`;
    if (file.format > this.page.format) return "That file is from a newer page.";
    this.take(file);
    this.unsaved = true;
  }
}
