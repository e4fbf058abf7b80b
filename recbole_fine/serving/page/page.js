// Titles, ids and review words reach the page only as text nodes, through `element`.
const DAY = 86400000, SLIDERS = 7;
const $ = (selector) => document.querySelector(selector);
const state = { user: null, history: [], edited: false, weights: new Map(), token: "" };
let overview;

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const nameOf = (item) => item.title ?? item.item_id;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const quoted = (words) => words.map((word) => `“${word}”`).join(", ");
const today = () => new Date(Date.now() - new Date().getTimezoneOffset() * 60000).toISOString().slice(0, 10);
const itemButton = (item, className) =>
  element("button", { className, title: item.item_id, onclick: () => showDetails(item) }, nameOf(item));

function spoken(age) {
  if (age < 0) return "not yet born";
  return age < 2 ? counted(Math.round(age * 12), "month") : counted(+age.toFixed(1), "year");
}

function bar(...shares) {
  const [inFavour, against] = ["", "against"].map((className) => element("span", { className }));
  [inFavour.style.width, against.style.width] = shares.map((share) => `${100 * share}%`);
  return element("div", { className: "bar" }, inFavour, against);
}

async function call(path, query = {}, body) {
  const headers = { "Content-Type": "application/json", ...(state.token && { Authorization: `Bearer ${state.token}` }) };
  const request = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, request).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  $("#login").hidden = response.status !== 401;
  if (response.ok) return response.json();
  if (response.status === 401) throw new Error(state.token && "That is not the token.");
  throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
}

function showError(message) {
  Object.assign($("#error"), { textContent: message, hidden: !message });
}

// One call at a time, and then one more if anything changed meanwhile: a dragged slider queues nothing up.
function coalesced(work, busy) {
  let running = false, again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    busy.ariaBusy = "true";
    while (again) {
      again = false;
      await work().catch((error) => showError(error.message));
    }
    running = false;
    busy.ariaBusy = "false";
  };
}

const refresh = coalesced(async () => {
  const filtered = $("#age-filter").checked, ages = $("#child-ages").value.split(/[\s,;]+/).filter(Boolean);
  $("#when").disabled = ages.length > 0;
  if (filtered && ages.some(isNaN)) throw new Error("Write ages as numbers of years, such as 0.5, 4.");
  const request = { user: state.user, explain: true, prefer: Object.fromEntries(state.weights), age_filter: filtered };
  if (state.edited || state.user === null) request.history = state.history.map((item) => item.item_id);
  if (filtered && ages.length) request.child_ages = ages.map(Number);
  else if (filtered && overview.first_date) request.at = $("#date").value || null;
  showAnswer(await call("recommend", {}, request));
  showError("");
}, $("#answer"));

function showAnswer({ items, removed, child_ages: ages, notes }) {
  $("#heading").textContent = state.history.length ? `For ${state.user ?? "a new customer"}` : "Pick a customer, or add what one bought";
  $("#children").textContent = `${ages.length > 1 ? "Children" : "Child"}: ${ages.map(spoken).join(" and ")}`;
  $("#children").hidden = !ages.length;
  $("#notes").replaceChildren(...notes.map((note) => element("p", {}, note)));
  $("#removed").hidden = !removed.length;
  $("#removed summary").textContent = `${counted(removed.length, "item")} left out for age`;
  $("#removed ul").replaceChildren(
    ...removed.map((item) => element("li", {}, element("strong", {}, nameOf(item)), `. ${item.why}`)),
  );
  const told = items.map((item) => item.reasons.filter((reason) => !["baseline", "rest"].includes(reason.kind)));
  const largest = Math.max(...told.flat().map((reason) => reason.kind === "age" ? 0 : Math.abs(reason.amount)));
  $("#items").replaceChildren(...items.map((item, index) => card(item, index + 1, told[index], largest)));
}

function card(item, rank, reasons, largest) {
  const title = element("h3", {}, element("span", { className: "rank" }, `${rank}`), itemButton(item, "name"));
  const add = overview.new_histories && element("button", { onclick: () => editHistory([...state.history, item]) }, "Bought it");
  const lines = reasons.map(({ kind, amount, text, item_id }) => {
    const marks = { complaint: "But", praise: "Liked", age: "Age" }, share = amount / largest;
    const mark = marks[kind] ? element("span", { className: "mark" }, marks[kind]) : bar(Math.max(share, 0), Math.max(-share, 0));
    if (amount) mark.title = `Adds ${amount.toPrecision(3)} to a score of ${item.score.toPrecision(3)}`;
    return element("li", { className: kind, onpointerenter: () => cite(item_id), onpointerleave: () => cite(null) }, mark, emphasised(text, item_id));
  });
  return element("li", { className: "card" }, element("div", { className: "row" }, title, add), element("ul", { className: "reasons" }, ...lines));
}

function emphasised(text, itemId) {
  const earlier = state.history.find((item) => item.item_id === itemId), name = earlier && nameOf(earlier);
  const start = name ? text.indexOf(` ${name}`) + 1 : 0;
  if (!start) return element("span", {}, text);
  return element("span", {}, text.slice(0, start), element("strong", {}, name), text.slice(start + name.length));
}

function cite(itemId) {
  for (const row of $("#history").children) row.classList.toggle("cited", row.itemId === itemId);
}

function setCustomer(user, history, edited = false) {
  Object.assign(state, { user, history, edited });
  $("#who").textContent = user ?? "A new customer";
  $("#user-profile").hidden = user === null || !overview.attributes.length;
  $("#start-over").hidden = user === null && !history.length;
  $("#last-purchase").hidden = !history.some((item) => item.date);
  const rows = history.map((item) => {
    const remove = () => editHistory(history.filter((other) => other !== item));
    return element(
      "li", { className: "row", itemId: item.item_id },
      itemButton(item, "name"),
      item.rating && element("small", {}, `${+item.rating.toFixed(1)}★`),
      item.date && element("small", {}, item.date.slice(0, 7)),
      overview.new_histories && element("button", { className: "link", ariaLabel: `Remove ${nameOf(item)}`, onclick: remove }, "×"),
    );
  });
  $("#history").replaceChildren(...rows.reverse());
  refresh();
}

const editHistory = (history) => setCustomer(state.user, history, true);

function searchBox(input, list, path, label, pick) {
  const close = () => { list.hidden = true; };
  const search = coalesced(async () => {
    const rows = (await call(path, { search: input.value, k: 8 })).map((row) => {
      const onclick = () => { input.value = ""; close(); pick(row); };
      const reviews = element("small", {}, counted(row.reviews, "review"));
      return element("button", { className: "row", onclick }, element("span", {}, label(row)), reviews);
    });
    if (!rows.length) rows.push(element("p", { className: "faint" }, "Nothing matches."));
    list.replaceChildren(...rows.map((row) => element("li", {}, row)));
    list.hidden = !input.parentNode.contains(document.activeElement);
  }, list);
  input.oninput = input.onclick = search;
  list.onpointerdown = (event) => event.preventDefault(); // or the box would lose focus, and close, before the click
  input.parentNode.addEventListener("focusout", (event) => input.parentNode.contains(event.relatedTarget) || close());
  input.parentNode.onkeydown = (event) => {
    const stops = [input, ...list.querySelectorAll("button")], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault();
    if (step && list.hidden) search();
    else if (step) stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    else if (event.key === "Enter" && event.target === input && !list.hidden) stops[1]?.click();
    else if (event.key === "Escape") close();
  };
}

async function showDetails(item) {
  const [profile, similar] = await Promise.all([
    call("profile", item ? { item: item.item_id } : { user: state.user }),
    item ? call("similar", { item: item.item_id, k: 8 }) : [],
  ]);
  $("#subject").textContent = item ? nameOf(item) : `What ${state.user} said`;
  const rows = profile.slice(0, 12).map(({ attribute, reviews, praised, blamed, praise, complaints }) => element(
    "div", {},
    element("p", { className: "row" }, element("strong", {}, attribute), element("small", {}, `${counted(reviews, "review")}: ${praised} for, ${blamed} against`)),
    bar(praised / reviews, blamed / reviews),
    element("p", { className: "row" }, element("span", {}, quoted(praise)), element("span", { className: "against" }, quoted(complaints))),
  ));
  $("#profile").replaceChildren(...(rows.length ? rows : [element("p", { className: "faint" }, "No opinions on attributes.")]));
  $("#similar").hidden = !similar.length;
  $("#similar ul").replaceChildren(...similar.map((other) => element("li", {}, itemButton(other, ""))));
  if (!$("#details").open) $("#details").showModal();
}

function addWeight(attribute) {
  const shown = element("output", {}, "–");
  const oninput = ({ target: { valueAsNumber: weight } }) => {
    state.weights.set(attribute, weight);
    shown.value = weight ? `×${weight}` : "–";
    refresh();
  };
  const slider = element("input", { type: "range", min: 0, max: 3, step: 0.5, value: 0, ariaLabel: attribute, oninput });
  $("#weights").append(element("label", {}, element("span", {}, attribute), slider, shown));
}

function setDate(date) {
  $("#date").value = date;
  $("#day").value = Date.parse(date) / DAY;
  filterByAge();
}

function filterByAge() {
  $("#age-filter").checked = true;
  refresh();
}

async function start() {
  overview = await call("overview");
  const { dataset, synthetic, model, users, items, attributes, first_date: first } = overview;
  document.title = `Recommendations for ${dataset}`;
  $("#overview").textContent = `${dataset}${synthetic ? " (synthetic data)" : ""} · ${counted(users, "customer")} · ${counted(items, "item")} · ${model}`;
  $("#shop").hidden = false;
  $("#add-item").hidden = !overview.new_histories;
  $("#ages").hidden = !overview.has_ages;
  $("#age-filter").checked = overview.age_filter;
  $("#when").hidden = !first;
  const now = Date.parse(today()) / DAY;
  Object.assign($("#day"), { min: Date.parse(first) / DAY, max: now + 5 * 365, value: now });
  $("#date").value = today();
  $("#attributes").hidden = !attributes.length;
  attributes.slice(0, SLIDERS).forEach(addWeight);
  $("#more-attributes").hidden = attributes.length <= SLIDERS;
  $("#more-attributes").append(...attributes.slice(SLIDERS).sort().map((name) => new Option(name, name)));
  setCustomer(null, []);
}

addEventListener("unhandledrejection", (event) => { event.preventDefault(); showError(event.reason.message); });
searchBox($("#find-user"), $("#found-users"), "users", (row) => row.user_id, async ({ user_id: user }) => setCustomer(user, await call("history", { user })));
searchBox($("#find-item"), $("#found-items"), "items", nameOf, (item) => editHistory([...state.history, item]));
$("#login").onsubmit = (event) => { event.preventDefault(); state.token = $("#token").value; start(); };
$("#start-over").onclick = () => setCustomer(null, []);
$("#user-profile").onclick = () => showDetails(null);
$("#age-filter").onchange = refresh;
$("#child-ages").oninput = filterByAge;
$("#date").oninput = ({ target }) => { if (target.value) { $("#day").value = target.valueAsNumber / DAY; filterByAge(); } };
$("#day").oninput = ({ target }) => setDate(new Date(target.value * DAY).toISOString().slice(0, 10));
$("#today").onclick = () => setDate(today());
$("#last-purchase").onclick = () => setDate(state.history.findLast((item) => item.date).date);
$("#more-attributes").onchange = ({ target }) => { addWeight(target.value); target.selectedOptions[0].remove(); target.value = ""; };
$("#details").onclick = ({ target, clientX: x, clientY: y }) => {
  const box = target.getBoundingClientRect();
  if (target.open && (x < box.left || x > box.right || y < box.top || y > box.bottom)) target.close();
};
start();
