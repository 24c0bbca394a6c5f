import { type Browser, type BrowserContext, chromium } from 'playwright-core';

/** A proxy that cannot be found. */
const NOWHERE = 'nowhere.invalid';
const LOOPBACK = 'localhost,*.localhost,127.0.0.0/8,[::1]';
const VIEWPORT = { width: 1280, height: 720 };

/** Outside Farhand's sandbox, Chromium gets its own wherever the machine allows that. */
export async function startChromium(executablePath: string, isConfined: boolean): Promise<Browser> {
  const options = {
    executablePath,
    // Chromium's own calls home end here. The sandbox would refuse them, and blame that on a command that fails.
    proxy: { server: NOWHERE },
    args: [
      `--host-resolver-rules=MAP ${NOWHERE} ~NOTFOUND`,
      `--autofill-server-url=http://${NOWHERE}`,
      '--disable-quic',
    ],
  };
  if (isConfined) return chromium.launch(options);
  return chromium.launch({ ...options, chromiumSandbox: true }).catch(() => chromium.launch(options));
}

/** Its pages reach the network as a command does: through the proxy that the variables name, or else directly. */
export function newContext(browser: Browser): Promise<BrowserContext> {
  const { https_proxy, HTTPS_PROXY, no_proxy, NO_PROXY } = process.env;
  const server = [https_proxy, HTTPS_PROXY].find(Boolean);
  const bypass = [LOOPBACK, NOWHERE, no_proxy ?? NO_PROXY].filter(Boolean).join(',');
  return browser.newContext({
    proxy: server ? { server, bypass } : { server: NOWHERE, bypass: '*' },
    viewport: VIEWPORT,
    acceptDownloads: false,
    // A dev server's certificate is self-signed, and this browser holds nobody's credentials.
    ignoreHTTPSErrors: true,
  });
}
