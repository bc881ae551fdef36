// Requests to the server. Addresses are relative, so each carries the token in the page's own.

export class ApiError extends Error {
  constructor(message, key) {
    super(message);
    this.key = key;
  }
}

async function request(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError("The server does not answer. Is pipesolve serve still running?");
  }
  if (response.ok) return response;
  const { error, key } = await response.json();
  throw new ApiError(error, key);
}

export const get = async (path, signal) => (await request(path, { signal })).json();
export const getText = async (path, signal) => (await request(path, { signal })).text();

// `body` is text or a file, which is sent as it is, or else a value to send as JSON.
export async function post(path, body, signal) {
  const raw = typeof body === "string" || body instanceof Blob;
  const headers = { "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: raw ? body : JSON.stringify(body), signal };
  return (await request(path, options)).json();
}

// Returns a function that gives a fresh signal and aborts the one before, so only the latest
// request of a series counts. The server stops a search whose client has left.
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
