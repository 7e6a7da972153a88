// Calls of the API. URLs are relative, so the app can be mounted under any path.

const KEY = `bothways-token ${location.pathname}`;
let token = null;

// Storage may be forbidden, and then the token lasts until a reload.
try {
  token = sessionStorage.getItem(KEY);
} catch {}

export function remember(given) {
  token = given.trim();
  try {
    sessionStorage.setItem(KEY, token);
  } catch {}
}

export const hasToken = () => Boolean(token);

export async function call(path, body, signal) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  if (body) headers["content-type"] = "application/json";
  const request = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Error("The server cannot be reached");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw Object.assign(new Error(answer?.error ?? `The server answered ${response.status}`), { status: response.status });
}

// Each call of the result cancels the one before, so that a slow answer never replaces a newer one.
export function latestOnly(onError) {
  let running;
  return async (ask, show) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      const answer = await ask(signal);
      if (!signal.aborted) show(answer);
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
  };
}
