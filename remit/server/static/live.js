// Keeps the page current. It only ever reads: a lost connection or a missing event never repeats an action.

import { absorb, paintAll, receive } from "./states.js";
import { showTimes } from "./text.js";

const REST = 1500;
const link = document.getElementById("link");
const offline = document.getElementById("offline");
const written = new WeakMap();
let cursor = document.body.dataset.cursor;
let source, retry, reading, again, ended;
let failures = 0;

function say(label, warning = "") {
  link.textContent = link.dataset.link = label;
  offline.textContent = warning;
  offline.hidden = !warning;
}

function end(label, warning) {
  ended = true;
  disconnect();
  say(label, warning);
}

function remember() {
  for (const part of document.querySelectorAll("[data-fresh]")) {
    if (!written.has(part)) written.set(part, part.innerHTML);
  }
}

// New items go last and settled ones stay, so nothing moves under a pointer that is about to approve.
function merge(page) {
  absorb(page);
  const list = document.querySelector("[data-list]");
  for (const item of page.querySelectorAll("[data-list] > [data-item]")) {
    if (!list || list.querySelector(`[data-item="${CSS.escape(item.dataset.item)}"]`)) continue;
    if (list.dataset.list === "fixed") {
      document.querySelector("[data-newer]").hidden = false;
    } else {
      list.append(item);
      document.querySelector("[data-empty]").hidden = true;
    }
  }
  for (const part of page.querySelectorAll("[data-fresh]")) {
    const mine = document.querySelector(`[data-fresh="${CSS.escape(part.dataset.fresh)}"]`);
    if (!mine || written.get(mine) === part.innerHTML) continue;
    written.set(mine, part.innerHTML);
    mine.replaceChildren(...part.childNodes);
  }
  remember();
  paintAll();
  showTimes();
}

async function read() {
  const known = Number(cursor);
  // A page with nothing live needs only the counts beside it, which the cheapest page has too.
  const address = document.querySelector("[data-operation], [data-list], .exchange") ? location.href : "/try";
  const response = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(20_000) });
  if (response.type === "opaqueredirect") return end("Signed out", "You are signed out. Reload the page to sign in.");
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (Number(page.body.dataset.cursor) < known) {
    return end("Offline", "The ledger has gone back, as after a restore. Reload the page before you act.");
  }
  merge(page);
}

/** Read the page again. A burst of calls makes one more read, after a rest. */
export async function refresh() {
  again = true;
  if (reading) return;
  reading = true;
  while (again && !ended) {
    again = false;
    // A failed read needs no report of its own: the event stream says when the server is out of reach.
    await read().catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, REST));
  }
  reading = false;
}

function disconnect() {
  source?.close();
  clearTimeout(retry);
}

function connect() {
  disconnect();
  // A browser allows six connections to a host, so tabs in the background give theirs up.
  if (ended || document.hidden) return;
  source = new EventSource(`/v1/events?after=${cursor}&facts=true`);
  source.onopen = () => {
    if (failures) refresh();
    failures = 0;
    say("Live");
  };
  source.onmessage = (message) => {
    cursor = message.lastEventId || cursor;
    receive(JSON.parse(message.data));
    refresh();
  };
  // A fact, such as a reversal, is no event for the reducer. It comes with the page.
  source.addEventListener("fact", (message) => {
    cursor = message.lastEventId || cursor;
    refresh();
  });
  source.onerror = () => {
    disconnect();
    say("Offline", "The connection is lost, so this page may be out of date. It will catch up by itself.");
    if (failures) refresh();
    retry = setTimeout(connect, Math.min(250 * 2 ** failures++, 5000));
  };
}

export function start() {
  remember();
  absorb(document);
  paintAll();
  showTimes();
  connect();
  document.addEventListener("visibilitychange", connect);
  // Votes short of a quorum and escalations have no event.
  setInterval(() => document.hidden || refresh(), 15_000);
  setInterval(showTimes, 5000);
}
