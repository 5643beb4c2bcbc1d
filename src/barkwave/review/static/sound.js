// An excerpt as a spectrogram with axes, and as sound that a cursor follows.

import {fetched} from "./ask.js";
import {element} from "./dom.js";

const AXIS_PIXELS = 50;
const speaker = new AudioContext();
const percent = share => `${100 * share}%`;
let playing = null;

function placed(tag, className, style, ...children) {
  const made = element(tag, className, ...children);
  Object.assign(made.style, style);
  return made;
}

export function stop() {
  playing?.source.stop();
  playing = null;
}

export class Sound {
  /** Resolves once it can be shown and played without waiting. `share` is of the page's width. */
  static async load(excerpt, share = 1) {
    const width = share * document.querySelector("main").clientWidth - AXIS_PIXELS;
    const src = `${excerpt.address}.png?columns=${Math.round(width * devicePixelRatio)}`;
    const image = Object.assign(new Image(), {src, alt: excerpt.description});
    const [wav] = await Promise.all([fetched(`${excerpt.address}.wav`), image.decode().catch(() => null)]);
    if (!image.naturalWidth) throw new Error("The spectrogram could not be loaded.");
    return new Sound(excerpt, image, await speaker.decodeAudioData(await wav.arrayBuffer()));
  }

  constructor({marked, unit, times, frequencies}, image, buffer) {
    this.buffer = buffer;
    this.marked = marked ?? [0, 1];
    this.cursor = Object.assign(element("div", "cursor"), {hidden: true});
    const [start, end] = this.marked;
    const marks = [
      placed("div", "shade", {left: 0, width: percent(start)}),
      placed("div", "shade", {left: percent(end), right: 0}),
      placed("div", "window", {left: percent(start), right: percent(1 - end)}, "Judge this window"),
    ];
    const axes = [
      element("span", "unit", unit),
      ...frequencies.map(([value, share]) => placed("span", "y", {bottom: percent(share)}, value)),
      ...times.map(([value, share]) => placed("span", "x", {left: percent(share)}, `${value} s`)),
    ];
    for (const each of axes) each.ariaHidden = true;
    this.picture = element("div", "sound", image, ...(marked ? marks : []), this.cursor, ...axes);
    image.onclick = event => this.play(event.offsetX / image.clientWidth, 1);
  }

  get isPlaying() {
    return playing?.sound === this;
  }

  /** Between two shares of the excerpt. The default is the window. */
  play(from = this.marked[0], to = this.marked[1]) {
    stop();
    // A browser stays silent until the first key or click, and would then play this late.
    if (navigator.userActivation?.hasBeenActive === false) return;
    speaker.resume();
    const {duration} = this.buffer, began = speaker.currentTime;
    const source = new AudioBufferSourceNode(speaker, {buffer: this.buffer});
    const own = playing = {sound: this, source};
    source.connect(speaker.destination);
    source.onended = () => playing === own && (playing = null);
    source.start(0, from * duration, (to - from) * duration);
    const follow = () => {
      this.cursor.hidden = !this.isPlaying;
      if (playing !== own) return;
      this.cursor.style.left = percent(Math.min(to, from + (speaker.currentTime - began) / duration));
      requestAnimationFrame(follow);
    };
    follow();
  }
}
