// The dialog in which a species is chosen. A pretrained model has thousands.

import {$, element, isolated} from "./dom.js";

const MOST_SHOWN = 100;
const plain = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export function offerSpecies(species, choose) {
  const texts = species.map(each => plain(`${each.label} ${each.name}`));

  function row({label, name, counts}) {
    const button = element("button", "", isolated(label), " ", element("small", "", isolated(name)));
    button.onclick = () => {
      $("species").close();
      $("choose").blur();  // or Space would open this again
      choose(label);
    };
    const heading = Object.assign(element("th", "", button), {scope: "row"});
    return element("tr", "", heading, ...counts.map(count => element("td", "", count || "–")));
  }

  function list() {
    const typed = plain($("filter").value.trim());
    const isExact = each => [each.label, each.name].some(text => typed && plain(text) === typed);
    const found = species.filter((_, at) => texts[at].includes(typed));
    found.sort((a, b) => isExact(b) - isExact(a));
    $("matches").replaceChildren(...found.slice(0, MOST_SHOWN).map(row));
    const more = found.length > MOST_SHOWN ? `${found.length - MOST_SHOWN} more. Type to find one.` : "";
    $("more").textContent = found.length ? more : "The model knows no such species. "
      + "To look for one, run barkwave review with --like CALL.wav --label NAME.";
  }

  $("filter").value = "";
  $("filter").oninput = list;
  $("species").onkeydown = event => {
    const stops = [$("filter"), ...$("matches").querySelectorAll("button")];
    const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === stops[0] && !event.isComposing) stops[1]?.click();
    else return;
    event.preventDefault();
  };
  list();
  $("species").showModal();
}
