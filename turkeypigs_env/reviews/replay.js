"use strict";
const byId = (id) => document.getElementById(id);
const { steps, pieces, sentences, names } = JSON.parse(byId("data").textContent);
const LAST = steps.length - 1, MILLISECONDS_A_STEP = 1200;
let current = 0, timer = null;

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const markup = (number) =>
  typeof pieces[number] === "string" ? pieces[number] : pieces[number].map(markup).join("");

function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

function drawTable(picture) {
  byId("table").innerHTML = markup(picture);
  const texts = [...byId("table").querySelectorAll("[data-room]")];
  const fits = texts.map((text) => text.dataset.room / text.getComputedTextLength());
  texts.forEach((text, index) =>
    text.setAttribute("font-size", text.getAttribute("font-size") * Math.min(fits[index], 1)));
}

function listMoves({ moves = [], seat, played }) {
  byId("decision").hidden = !moves.length;
  byId("decider").textContent = `The choice of ${names[seat]}`;
  byId("moves").replaceChildren(...moves.map(([name, chance], index) => {
    const words = sentences[name] + (index === played ? " (played)" : "");
    const cells = [words, percent(chance), index ? percent(moves[0][1] - chance) : "best"];
    const row = element("tr", ...cells.map((cell) => element("td", cell)));
    row.classList.toggle("played", index === played);
    return row;
  }));
}

function show(index) {
  current = Math.max(0, Math.min(index, LAST));
  const step = steps[current];
  drawTable(step.picture);
  listMoves(step);
  byId("news").replaceChildren(...step.news.map((number) => element("li", sentences[number])));
  document.querySelectorAll(".chance").forEach((cell, seat) => {
    cell.textContent = percent(step.chances[seat]);
  });
  byId("slider").value = current;
  byId("count").value = `${current} / ${LAST}`;
  byId("cursor").setAttribute("d", `M${current} 0V1`);
  if (current === LAST) pause();
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (timer) return pause();
  timer = setInterval(() => show(current + 1), MILLISECONDS_A_STEP);
  byId("play").textContent = "Pause";
  show(current === LAST ? 0 : current + 1);
}

function goTo(index) {
  pause();
  show(index);
}

byId("play").onclick = playOrPause;
byId("back").onclick = () => goTo(current - 1);
byId("next").onclick = () => goTo(current + 1);
byId("slider").oninput = (event) => goTo(event.target.valueAsNumber);
byId("graph").onclick = (event) => {
  const { left, width } = byId("graph").getBoundingClientRect();
  goTo(Math.round((LAST * (event.clientX - left)) / width));
};
for (const button of document.querySelectorAll("[data-step]")) {
  button.onclick = (event) => {
    event.stopPropagation();
    goTo(Number(button.dataset.step));
    byId("table").scrollIntoView({ block: "nearest" });
  };
}
document.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: LAST }[event.key];
  if (target !== undefined) goTo(target);
  else if (event.key === " " && !event.target.closest("button, summary")) playOrPause();
  else return;
  event.preventDefault();
};
show(0);
