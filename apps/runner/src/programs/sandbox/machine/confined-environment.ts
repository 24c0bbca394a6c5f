import { Withholder, isSecretName } from '../../../secrets/secret-values.js';
import type { Variables } from './user-folders.js';

/** What these point to is hidden, and a program that finds them set fails where it would have done without. */
const OUT_OF_REACH =
  /^(?:SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|TMP|TEMP|TMUX|GIT_CONFIG_GLOBAL|BASH_ENV|ALL_PROXY|all_proxy)$/;

export interface ConfinedEnvironment {
  kept: Record<string, string>;
  /** The variables that were left out, or whose secrets were replaced. */
  withheld: string[];
  secrets: string[];
}

/** `referenced` are in settings, which a package manager refuses to read unless they are set. They get placeholders. */
export function confinedEnvironment(
  inherited: Variables,
  allowed: string[],
  referenced: string[],
): ConfinedEnvironment {
  const withholder = new Withholder();
  const kept: Record<string, string> = {};
  const withheld: string[] = [];
  for (const [name, value] of Object.entries(inherited)) {
    if (value === undefined || OUT_OF_REACH.test(name)) continue;
    const isSecret = isSecretName(name) && !/^(?:true|false|[01]|)$/.test(value);
    const shown = allowed.includes(name)
      ? value
      : isSecret
        ? withholder.replace(value)
        : withholder.credentialsIn(value, { name });
    if (allowed.includes(name) || !isSecret || referenced.includes(name)) kept[name] = shown;
    // The gateway stands in for the proxy, and speaks no TLS to its own clients.
    if (/^https?_proxy$/i.test(name)) kept[name] = shown.replace(/^https:/, 'http:');
    else if (kept[name] !== value) withheld.push(name);
  }
  return { kept, withheld, secrets: withholder.secrets };
}
