// The token stays in this tab, and travels only in a header: never in an address or a cookie.

const TOKEN_KEY = "headroom-token";
const TIMEOUT = 15000;

let serverTime = 0;

/** By the server's clock, which the browser's may not agree with. */
export function answeredAt() {
  return serverTime;
}

export class Failure extends Error {
  /**
   * @param {number} status 0 if nothing answered.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** @param {string} token Empty to sign out. */
export function setToken(token) {
  if (token === "") sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
}

/**
 * @param {string} page
 * @param {URLSearchParams} query
 * @returns {Promise<Answer | Failure>}
 */
export async function ask(page, query) {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), TIMEOUT);
  /** @type {Record<string, string>} */
  const headers = hasToken() ? {authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`} : {};
  try {
    const response = await fetch(`api/${page}?${query}`, {headers, signal: deadline.signal});
    if (!response.ok) return new Failure(response.status, (await response.text()).trim());
    const answer = await response.json();
    serverTime = answer.now;
    return answer;
  } catch {
    return new Failure(0, "Headroom does not answer");
  } finally {
    clearTimeout(timer);
  }
}
