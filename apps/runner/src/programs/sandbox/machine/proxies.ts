import { isLoopback } from '../../../secrets/secret-values.js';
import { destinationOf, hostEntry } from '../keeper/host-rules.js';
import type { NetworkPolicy } from '../keeper/messages.js';
import type { ToolSettings } from './tool-settings.js';
import type { Variables } from './user-folders.js';

/** Through these a command could act as the user or reach any host: DNS, Docker, and Chrome's and Node's debuggers. */
const CLOSED_PORTS = [53, 2375, 2376, 9222, 9229];
const JAVA_PROXY = /proxyHost=(\S+)[^]{0,400}?proxyPort=(\d+)|<proxy>[^]{0,400}?<host>([^<]+)<[^]{0,400}?<port>(\d+)/g;

export type Proxies = Pick<NetworkPolicy, 'proxies' | 'upstream' | 'closedPorts'>;

/** How the machine reaches other hosts. A command that talked to its proxy could reach them all. */
export function proxiesIn({ files, settings }: ToolSettings, env: Variables): Proxies {
  const named = (pattern: RegExp): URL[] =>
    settings.flatMap(({ name, value }) => (pattern.test(name) ? urlOf(value) : []));
  const java = [...files.map(({ text }) => text.replace(/<!--[^]*?-->/g, '')), env.JAVA_TOOL_OPTIONS ?? '']
    .flatMap((text) => [...text.matchAll(JAVA_PROXY)])
    .flatMap(([, host, port, xmlHost = '', xmlPort = '']) => urlOf(`${host ?? xmlHost}:${port ?? xmlPort}`));
  const all = [
    ...named(/(?:^|_)(?:https?[_-]?)?proxy$(?<!no_proxy)/i),
    ...urlOf(env.all_proxy ?? env.ALL_PROXY ?? ''),
    ...java,
  ];
  const usable = (urls: URL[]): URL[] => urls.filter(({ protocol }) => /^https?:$/.test(protocol));
  const general = all.filter((url) => !named(/https?[_-]?proxy$/i).some(({ href }) => href === url.href));
  const first = (pattern: RegExp): string | undefined => usable([...named(pattern), ...general])[0]?.href;
  const except = env.no_proxy ?? env.NO_PROXY ?? settings.find(({ name }) => name === 'noproxy')?.value ?? '';
  const places = usable(all).map(destinationOf);
  return {
    proxies: [...new Set(places.map(({ host, port }) => `${hostEntry(host)}:${port}`))],
    upstream: {
      http: first(/http[_-]?proxy$/i),
      https: first(/https[_-]?proxy$/i),
      except: except
        .toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean),
    },
    closedPorts: [...CLOSED_PORTS, ...all.flatMap((url) => (isLoopback(url.hostname) ? destinationOf(url).port : []))],
  };
}

function urlOf(value: string): URL[] {
  if (/^(?:false|null|)$/.test(value)) return [];
  const url = URL.parse(value.includes('://') ? value : `http://${value}`);
  return url ? [url] : [];
}
