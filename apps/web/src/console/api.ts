/** The address of one of the server's routes, which may lie under a prefix of the public URL. */
export function serverUrl(route: string): string {
  return new URL(`../${route}`, document.baseURI).href;
}

export class Unreachable extends Error {}

/** It is gone, or is no longer this person's to see. */
export class Withheld extends Error {}

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** Calls a route under /api. A sign-in that has ended sends the person to sign in again, and then back here. */
export async function api<Answer = void>(method: Method, route: string, body?: object): Promise<Answer> {
  const request = {
    method,
    ...(body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }),
  };
  const response = await fetch(serverUrl(`api/${route}`), { ...request, cache: 'no-store' }).catch(() => {
    throw new Unreachable('The server cannot be reached. Check your connection, and try again.');
  });
  if (response.status === 401) {
    location.reload();
    throw new Withheld('Your sign-in has ended. Reload the page to sign in again.');
  }
  if (response.ok) return (response.status === 204 ? undefined : await response.json()) as Answer;
  const failure = (await response.json().catch(() => ({}))) as { error?: string };
  if (!failure.error) throw new Unreachable(`The server answered ${response.status}. Try again shortly.`);
  throw [403, 404].includes(response.status) ? new Withheld(failure.error) : new Error(failure.error);
}

/** Encodes each value as one part of a route. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
