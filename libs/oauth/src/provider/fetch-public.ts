import { VERSION } from '@farhand/protocol';
import { get } from 'node:https';
import { Readable } from 'node:stream';
import { RequestFilteringHttpsAgent } from 'request-filtering-agent';

type Fetch = (url: string | URL | Request, options?: RequestInit) => Promise<Response>;

/**
 * A GET for addresses that a stranger chose. oidc-provider's own guard looks at the peer once connected; this one
 * checks the resolved address first, and connects to that same address. It follows no redirect.
 */
export function fetchPublic(alsoAllowed: readonly string[]): Fetch {
  const agent = new RequestFilteringHttpsAgent({ allowIPAddressList: [...alsoAllowed] });
  const headers = { accept: 'application/json', 'user-agent': `farhand/${VERSION}` };
  return (url, options) =>
    new Promise((resolve, reject) => {
      const target = url instanceof Request ? url.url : url;
      get(target, { agent, headers, signal: options?.signal ?? undefined }, (response) => {
        if (response.statusCode !== 200) {
          response.destroy();
          reject(new Error(`it answered with HTTP ${String(response.statusCode)}`));
          return;
        }
        const caching = { 'cache-control': response.headers['cache-control'] ?? '' };
        resolve(new Response(Readable.toWeb(response) as ReadableStream, { headers: caching }));
      }).on('error', reject);
    });
}
