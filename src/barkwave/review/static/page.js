// The queue of clips, and what each key does to it.

import {ask} from "./ask.js";
import {$, dotted, element, enable, isEnabled, isolated, say} from "./dom.js";
import {Sound, stop} from "./sound.js";
import {offerSpecies} from "./species.js";

/** The clip that is shown, and those that are loaded behind it. */
const QUEUED = 3;
/** An answer that comes sooner after a clip appears was meant for the one before. */
const GLANCE_MS = 400;
const DRAWING_MS = 60;
const ANSWERS = ["yes", "no", "unsure"];
const KEYS = {y: "yes", n: "no", u: "unsure", z: "undo", " ": "play", c: "context", e: "example",
  r: "refit", s: "choose"};

const tab = crypto.randomUUID();
const judged = [];
let topic = {label: null, purpose: "improve"};
let queue = [], shown = null, example = null, canRefit = false;
let isBusy = false, isSeen = false, glance = 0, filling = null;

/** Load clips until the queue is full. A later call takes over from an earlier one. */
async function fill() {
  const own = filling = Symbol();
  // Let the clip that is ready be drawn first, as the server may share this processor.
  if (shown) await new Promise(resume => setTimeout(resume, DRAWING_MS));
  try {
    while (filling === own) {
      const held = queue.map(clip => clip.number);
      const reply = await ask("next", {tab, ...topic, held, more: queue.length < QUEUED});
      const sound = reply.clip && await Sound.load(reply.clip.excerpt);
      if (reply.example) example ??= await Sound.load(reply.example.excerpt, 0.5);
      if (filling !== own) return;
      // The clip that is shown stays, as the listener may be about to judge it.
      queue = queue.filter(clip => clip === shown || !reply.stale.includes(clip.number));
      if (sound) queue.push({...reply.clip, topic, sound});
      describe(reply);
      show(reply.nothing);
      if (reply.nothing || queue.length >= QUEUED) return;
    }
  } catch (error) {
    if (filling === own) fail(error.message);
  }
}

function describe({model, facts, progress, absent, example: like}) {
  if ($("model").textContent !== model) {
    $("model").textContent = model;
    $("said").textContent = "The survey was run again. The next clips come from its new model.";
  }
  $("facts").replaceChildren(...dotted(facts.map(isolated)));
  say("absent", absent);
  $("progress").hidden = false;
  $("aim").textContent = progress.aim;
  $("tally").textContent = progress.tally;
  $("advice").replaceChildren(...progress.advice.map(text => element("p", "", text)));
  Object.assign($("bar"), {hidden: !progress.bar, value: progress.bar?.[0] ?? 0, max: progress.bar?.[1] ?? 1});
  canRefit = progress.can_refit;
  $("refit").hidden = !canRefit;
  $("like").hidden = !like;
  if (like) {
    $("like-name").textContent = like.name;
    $("like-sound").replaceChildren(example.picture);
  }
}

function show(instead = "Finding a clip…") {
  const clip = queue[0] ?? null;
  say("waiting", clip ? "" : instead);
  $("clip").hidden = !clip;
  if (clip !== shown) {
    stop();
    clearTimeout(glance);
    shown = clip;
    isSeen = false;
    if (clip) present(clip);
  }
  updateButtons();
}

function present({number, sound, site, clock, path, place, score, excerpt}) {
  $("clip").dataset.number = number;
  $("sound").replaceChildren(sound.picture);
  $("where").replaceChildren(
    element("b", "", ...dotted([isolated(site), clock, score])), element("br", ""),
    ...dotted([isolated(path), place]),
  );
  say("speed", excerpt.note);
  const autoplay = document.querySelector("[name=autoplay]:checked").value;
  if (autoplay !== "nothing" && !document.hidden) sound.play(...(autoplay === "context" ? [0, 1] : []));
  glance = setTimeout(() => {
    isSeen = true;
    updateButtons();
  }, GLANCE_MS);
}

function updateButtons() {
  for (const id of ANSWERS) enable(id, shown && isSeen && !isBusy);
  for (const id of ["choose", "improve", "measure"]) enable(id, !isBusy);
  enable("undo", judged.length && !isBusy);
  enable("refit", canRefit && !isBusy);
}

function fail(message) {
  $("failed").textContent = message;
  $("failure").hidden = false;
  $("failure").scrollIntoView({block: "nearest"});
  if (!shown) say("waiting", "");
}

/** One change at a time. If it fails, the page stays as it was and says why. */
async function change(failing, steps) {
  isBusy = true;
  updateButtons();
  try {
    await steps();
    $("failure").hidden = true;
  } catch (error) {
    $("said").textContent = failing;
    fail(`${failing} ${error.message}`);
  }
  isBusy = false;
  updateButtons();
}

/** Turn to a label and a purpose, with `clips` first. */
function begin(chosen, clips = []) {
  if (chosen.label !== topic.label || chosen.purpose !== topic.purpose) {
    $("progress").hidden = $("like").hidden = true;
    $("facts").textContent = "";
    canRefit = false;
  }
  topic = chosen;
  queue = clips;
  $("failure").hidden = true;
  for (const id of ["improve", "measure"]) $(id).ariaPressed = id === topic.purpose;
  if (!topic.label) return;
  history.replaceState(null, "", `#${new URLSearchParams(topic)}`);
  document.title = `${topic.label} · barkwave review`;
  $("question").replaceChildren("Is there ", isolated(topic.label), " in the window?");
  show();
  fill();
}

const judge = answer => change("Not saved.", async () => {
  const clip = shown;
  await ask("judge", {number: clip.number, answer});
  judged.push({clip, answer});
  $("said").textContent = `Saved “${answer}”, verdict ${judged.length} from this tab.`;
  begin(topic, queue.slice(1));
});

const undo = () => change("Not undone.", async () => {
  const {clip, answer} = judged.at(-1);
  await ask("undo", {number: clip.number});
  judged.pop();
  $("said").textContent = `Took back your “${answer}”. Here is that clip again.`;
  begin(clip.topic, [clip, ...queue.filter(each => each.topic === clip.topic)]);
});

const refit = () => change("Not refitted.", async () => {
  $("said").textContent = "Refitting…";
  await ask("refit", {label: topic.label});
  $("said").textContent = "Refitted.";
  begin(topic);
});

const choose = () => change("The species could not be listed.", async () => {
  offerSpecies(await ask("species"), label => begin({...topic, label}));
});

async function start() {
  const kept = new URLSearchParams(location.hash.slice(1)), {label, ...names} = await ask("opening");
  for (const [id, text] of Object.entries(names)) $(id).textContent = text;
  begin({label: kept.get("label") ?? label, purpose: kept.get("purpose") ?? "improve"});
  if (!topic.label) choose();
}

const ACTIONS = {
  ...Object.fromEntries(ANSWERS.map(answer => [answer, () => judge(answer)])),
  undo,
  refit,
  choose,
  play: () => shown?.sound.isPlaying ? stop() : shown?.sound.play(),
  context: () => shown?.sound.play(0, 1),
  example: () => $("like").hidden || example.play(),
  improve: () => topic.purpose === "improve" || begin({...topic, purpose: "improve"}),
  measure: () => topic.purpose === "measure" || begin({...topic, purpose: "measure"}),
  retry: () => topic.label ? begin(topic) : location.reload(),
};

for (const [id, act] of Object.entries(ACTIONS)) {
  $(id).onclick = () => isEnabled(id) && act();
  // A button that kept the focus after a click would take the next Space for another click.
  $(id).onmousedown = event => event.preventDefault();
}

addEventListener("keydown", event => {
  if ($("species").open) return;
  const isOnButton = event.target.matches("button") && !event.target.closest("dialog");
  if (isOnButton && [" ", "Enter"].includes(event.key)) {
    if (event.repeat) event.preventDefault();
    return;
  }
  // Where the letters are not Latin, a key is known by its place.
  const key = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
  const id = KEYS[key.toLowerCase()];
  if (!id || event.altKey || ((event.ctrlKey || event.metaKey) && id !== "undo")) return;
  event.preventDefault();
  if (!event.repeat) $(id).click();
});

addEventListener("pagehide", () => ask("leave", {tab}).catch(() => null));
updateButtons();
start().catch(error => fail(error.message));
