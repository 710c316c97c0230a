"use strict";
const byId = (id) => document.getElementById(id);
const { steps, lines } = JSON.parse(byId("data").textContent);
const LAST = steps.length - 1, MILLISECONDS_A_STEP = 1200, MARK_PIXELS = 26;
let current = 0, timer = null;

function show(index) {
  current = Math.max(0, Math.min(index, LAST));
  const { parts, seats } = steps[current];
  for (const [id, numbers] of Object.entries(parts)) {
    byId(id).innerHTML = numbers.map((number) => lines[number]).join("\n");
  }
  seats.forEach((figures, seat) => {
    const [, points, chance] = byId("seats").tBodies[0].rows[seat].cells;
    [points.textContent, chance.textContent] = figures;
  });
  byId("slider").value = current;
  byId("count").value = `${current} / ${LAST}`;
  byId("cursor").setAttribute("d", `M${current} 0V1`);
  if (current === LAST) pause();
}

// The address holds the move, for a reload. A page inside a notebook has no address of its own.
function remember() {
  if (location.protocol !== "about:") history.replaceState(null, "", `#move-${current}`);
}

const remembered = () => Number(/^#move-(\d+)$/.exec(location.hash)?.[1] ?? 0);

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (timer) return pause();
  const stepOn = () => {
    show(current === LAST ? 0 : current + 1);
    remember();
  };
  timer = setInterval(stepOn, MILLISECONDS_A_STEP);
  byId("play").textContent = "Pause";
  stepOn();
}

function goTo(index) {
  pause();
  show(index);
}

// Each mark takes the first row in which it covers no other, so that a finger can hit it.
function arrangeMarks() {
  const rowEnds = [];
  for (const mark of byId("marks").children) {
    const free = rowEnds.findIndex((end) => end <= mark.offsetLeft);
    const row = free < 0 ? rowEnds.length : free;
    rowEnds[row] = mark.offsetLeft + MARK_PIXELS;
    mark.style.top = `${row * MARK_PIXELS}px`;
  }
  byId("marks").style.height = `${rowEnds.length * MARK_PIXELS}px`;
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
  button.onclick = () => {
    goTo(Number(button.dataset.step));
    if (button.matches(".moment")) byId("table").scrollIntoView({ block: "nearest" });
  };
}
document.onclick = (event) => {
  // A button that was clicked with a pointer gives up the focus, or it would take the next Space.
  if (event.detail) event.target.closest("button, summary")?.blur();
  remember();
};
document.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: LAST }[event.key];
  if (target !== undefined) goTo(target);
  else if (event.key === " " && !event.target.closest("button, summary")) playOrPause();
  else return;
  event.preventDefault();
};
document.onkeyup = byId("slider").onchange = remember;
window.onhashchange = () => goTo(remembered());
new ResizeObserver(arrangeMarks).observe(byId("graph"));
arrangeMarks();
show(remembered());
