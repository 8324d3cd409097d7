// All that decides what a page shows is in its address, `#/PAGE?QUERY`, so any view can be shared.

export function currentAddress() {
  const [, name, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) || [];
  return {name: name || "overview", query: new URLSearchParams(query)};
}

/**
 * @param {string} page
 * @param {Record<string, string>} [query] Empty values are left out.
 */
export function linkTo(page, query = {}) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value !== "")));
  return `#/${page}${text && "?"}${text}`;
}

/** @param {Record<string, string>} changes */
export function linkWith(changes) {
  const {name, query} = currentAddress();
  return linkTo(name, {...Object.fromEntries(query), ...changes});
}

/** @param {Subject} subject */
export function linkToSubject({namespace, kind, name}) {
  return namespace === "" ? linkTo("nodes", {q: name}) : linkTo("workload", {namespace, kind, name});
}

/**
 * For changes that do not deserve a step of the Back button.
 * @param {Record<string, string>} changes
 */
export function amendAddress(changes) {
  history.replaceState(history.state, "", linkWith(changes));
}
