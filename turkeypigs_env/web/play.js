"use strict";
// The server holds the game. Its view has the scenes since your last move, which are shown in turn.
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const MILLISECONDS_A_SCENE = 600, MILLISECONDS_A_SENTENCE = 450;
const POLL_WHEN_BUSY = 100, POLL_WHEN_IDLE = 1000, LONG_WAIT = 15000;
let view = { revision: -1, turn: -1, scenes: [], busy: true };
let shown = 0; // How many of the view's scenes.
let panel = "", logged = [], changedAt = Date.now();
let pause = null, poller = null, isSending = false, isSkipping = true, usesKeys = false;

// Each request carries the token from this page's address.
const address = (path, ...pairs) => `/${path}${location.search}&${new URLSearchParams(pairs)}`;

function showNotice(words) {
  byId("notice").hidden = !words;
  byId("table").classList.toggle("stopped", Boolean(words));
  if (byId("notice").textContent !== words) byId("notice").textContent = words;
}

async function ask(url, method) {
  try {
    const response = await fetch(url, { method });
    // A 409 says that another tab or click came first. The next view shows what it did.
    showNotice(response.ok || response.status === 409 ? "" : await response.text());
    if (response.status === 200) receive(await response.json());
  } catch {
    showNotice("The server has stopped. Your game is saved, and the terminal says how to go on.");
  }
}

async function poll() {
  await ask(address("view", ["known", view.revision]), "GET");
  update();
  clearTimeout(poller);
  poller = setTimeout(poll, view.busy ? POLL_WHEN_BUSY : POLL_WHEN_IDLE);
}

async function send(path, ...pairs) {
  if (isSending || view.busy) return;
  isSending = true;
  update();
  await ask(address(`${view.turn}/${path}`, ...pairs), "POST");
  isSending = false;
  poll();
}

function receive(next) {
  if (next.revision <= view.revision) return;
  if (next.turn !== view.turn) {
    isSkipping = view.turn < 0 && next.turn > 0; // After a reload, go straight to the present.
    shown = 0;
    endPause();
  }
  view = next;
  changedAt = Date.now();
}

function endPause() {
  clearTimeout(pause);
  pause = null;
}

function showLog(count) {
  const lines = view.log.slice(0, count), list = byId("log");
  const goesOn = logged.length > 0 && logged.every((line, index) => line === lines[index]);
  const news = lines.slice(goesOn ? logged.length : 0);
  if (!goesOn) list.replaceChildren();
  if (news.length) all("#log .new").forEach((item) => item.classList.remove("new"));
  for (const line of news) {
    const item = list.appendChild(document.createElement("li"));
    item.textContent = line;
    item.className = goesOn ? "new" : "";
  }
  list.scrollTop = list.scrollHeight;
  logged = lines;
  return goesOn ? news.length : Math.min(news.length, 1);
}

function showScene(scene) {
  byId("table").innerHTML = scene.table;
  countKeptDice();
  for (const choice of choices().reverse()) choice.scrollIntoView({ block: "nearest" });
  if (scene.yours && usesKeys) choices()[0].focus();
  const sentences = showLog(scene.logged), pace = isSkipping ? 0 : Number(byId("pace").value);
  if (sentences && pace && !scene.yours) {
    const milliseconds = pace * (MILLISECONDS_A_SCENE + sentences * MILLISECONDS_A_SENTENCE);
    pause = setTimeout(() => { endPause(); update(); }, milliseconds);
  }
}

function showPanel(markup) {
  if (markup === panel) return;
  byId("panel").innerHTML = panel = markup;
  for (const link of all("[data-get]")) link.href = address(link.dataset.get) + (link.dataset.hash ?? "");
  if (byId("advice")) markAdvice(Number(byId("advice").dataset.best));
  else if (byId("ending") || byId("failure")) byId("panel").focus({ preventScroll: true });
  document.querySelector("#advice, #ending h2, #failure")?.scrollIntoView({ block: "nearest" });
}

function update() {
  while (!pause && shown < view.scenes.length) showScene(view.scenes[shown++]);
  const scene = view.scenes[shown - 1], isBehind = shown < view.scenes.length;
  const isWaiting = isSending || view.busy, isYours = Boolean(scene?.yours) && !isWaiting;
  const waited = Date.now() - changedAt;
  let status = scene?.status ?? "";
  if (view.busy && !isBehind && waited > POLL_WHEN_IDLE) {
    status = `${view.thinker ?? "The computer"} has been thinking for ${Math.round(waited / 1000)} s.`;
    if (waited > LONG_WAIT) status += " If an opponent hangs, press Ctrl-C in the terminal.";
  }
  if (!byId("notice").hidden) status = "";
  if (byId("status").textContent !== status) byId("status").textContent = status;
  byId("status").classList.toggle("yours", isYours);
  byId("table").classList.toggle("waiting", isWaiting);
  byId("table").ariaBusy = isWaiting || isBehind;
  byId("hint").hidden = !scene?.yours;
  byId("skip").hidden = !isBehind;
  byId("start").disabled = isWaiting;
  byId("wait").hidden = !isWaiting;
  byId("saved").textContent = view.saved ?? "";
  // The panel would tell the result before the table has come to it.
  showPanel(isBehind ? "" : view.panel ?? "");
}

const choices = () => all("#table button:enabled");

// The first legal reroll keeps only the wolves. Each kept die adds its bit.
function countKeptDice() {
  const button = byId("reroll");
  if (!button) return;
  const legal = button.dataset.legal.split(" ").map(Number);
  const kept = all("[data-bit][aria-pressed=true]"), count = all("[data-bit]").length - kept.length;
  const action = kept.reduce((bits, die) => bits + Number(die.dataset.bit), legal[0]);
  button.disabled = !legal.includes(action);
  button.dataset.action = button.disabled ? "" : action;
  button.textContent = count ? `Reroll ${count} ${count === 1 ? "die" : "dice"}` : "Reroll";
}

function markAdvice(action) {
  const isReroll = byId("reroll")?.dataset.legal.split(" ").includes(String(action));
  if (isReroll) all("[data-bit]").forEach((die) => { die.ariaPressed = (action & die.dataset.bit) > 0; });
  countKeptDice();
  document.querySelector(`#table [data-action="${action}"]`)?.classList.add("advised");
}

function openDialog(id) {
  all("#new select").forEach((list, index) => { list.value = view.against?.[index] ?? 0; });
  byId(id).showModal();
}

document.onclick = ({ target, detail }) => {
  const button = target.closest("button"), { action, bit, open, post } = button?.dataset ?? {};
  usesKeys = detail === 0;
  if (bit) {
    button.ariaPressed = button.ariaPressed !== "true";
    return countKeptDice();
  }
  // The second half of a double click could land on the next decision.
  if (detail > 1) return;
  if (action) send(`move/${action}`);
  else if (post) send(post);
  else if (open) openDialog(open);
};
document.onkeydown = (event) => {
  if (event.repeat && event.key === "Enter") return event.preventDefault(); // One press, one move.
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  const buttons = choices();
  if (!step || !buttons.length || event.altKey || event.target.closest("dialog, select, #log")) return;
  const from = buttons.indexOf(document.activeElement);
  buttons.at(from < 0 ? 0 : (from + step) % buttons.length).focus();
  event.preventDefault();
};
byId("skip").onclick = () => {
  isSkipping = true;
  endPause();
  update();
};
byId("start").onclick = () => {
  byId("new").close();
  send("new", ...all("#new select").map(({ value }) => ["against", value]));
};
byId("pace").value = sessionStorage.pace ?? 1;
byId("pace").onchange = () => { sessionStorage.pace = byId("pace").value; };
poll();
