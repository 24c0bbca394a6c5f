import { type Withholder, isLoopback } from './secret-values.js';

/** A name and its value, as env, INI, TOML and simple YAML files write them. A quoted value may span lines. */
const SETTING =
  /^([ \t]*(?:export[ \t]+)?)([^\s=#;[<-][^\s=]*?)([ \t]*=[ \t]*|:[ \t]+|[ \t]+(?="))("(?:\\[^]|[^"\\])*"(?=[ \t]*(?:#|$))|'[^']*'(?=[ \t]*(?:#|$))|.*)/;
/** A section's name, the start of a nested table, an item of a list, or the further line of a value. */
const STRUCTURE = /^(?:[ \t]*\[.*|[ \t]*\S+:|[ \t]+\S.*|-[ \t].*|\])[ \t]*$/;
const LINES = new RegExp(`${SETTING.source}.*|^.+`, 'gm');

export interface Setting {
  name: string;
  value: string;
  /** The `[section]` that it stands in, if any. */
  section: string;
}

/** Line breaks are `\n`. */
export function settingsIn(text: string): Setting[] {
  let section = '';
  return [...text.matchAll(LINES)].flatMap(([line, , name, , written]) => {
    section = /^\s*\[(.*)\]\s*$/.exec(line)?.[1] ?? section;
    return name === undefined ? [] : [{ name: unquote(name).value, value: unquote(written ?? '').value, section }];
  });
}

/** Comments go, since they often hold the key that was in use before. So does whatever cannot be read as a setting. */
export function withoutSecrets(text: string, withholder: Withholder): string {
  placePasswords(settingsIn(text), withholder);
  return text.replace(LINES, (line, indent?: string, name?: string, sign?: string, written?: string) => {
    if (name === undefined) {
      if (/^\s*[#;]/.test(line) || !STRUCTURE.test(line)) return '';
      return line.replace(/\S+/g, (word) => withholder.setting('', word));
    }
    const { quote, value } = unquote(written ?? '');
    // The last line of an unquoted key ends in `=`, and so passes for a name with no value.
    if (/^=?$/.test(value) && /^[a-z\d+/]{12,}$/i.test(name) && /[a-z]/.test(name)) return '';
    return `${indent ?? ''}${name}${sign ?? ''}${quote}${withholder.setting(unquote(name).value, value)}${quote}`;
  });
}

function unquote(written: string): { quote: string; value: string } {
  const [, quote, value] = /^(["'])([^]*)\1$/.exec(written) ?? [];
  return { quote: quote ?? '', value: value ?? written.replace(/(?:^|[ \t])#.*/, '').trim() };
}

/** Sorts passwords by where the same file places their services. */
function placePasswords(settings: Setting[], { local, remote }: Withholder): void {
  const values = new Map(settings.map(({ name, value }) => [name.toUpperCase(), value]));
  const place = (password?: string, host?: string): void => {
    if (password && host) (isLoopback(host) ? local : remote).add(password);
  };
  for (const { name, value } of settings) {
    const [, password = '', host] = /:\/\/[^:/@]*:([^@]+)@([^/?]*)/.exec(value) ?? [];
    const variable = /^\$\{?(\w+)\}?$/.exec(password)?.[1];
    place(variable ? values.get(variable.toUpperCase()) : password, host);
    const service = /^(.*?)PASS(?:WORD|WD)?$/.exec(name.toUpperCase())?.[1];
    if (service !== undefined) place(value, values.get(`${service}HOST`));
    place(value, /^\/\/([^/]+)\/.*:_/.exec(name)?.[1]);
  }
  for (const password of remote) local.delete(password);
}
