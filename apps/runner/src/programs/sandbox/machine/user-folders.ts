import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

export type Variables = Record<string, string | undefined>;

/** Where the user's tools keep things. The paths are absolute, and need not exist. */
export interface UserFolders {
  home: string;
  config: string;
  cache: string;
  data: string;
  cargo: string;
  go: string;
  gradle: string;
}

export function userFolders(env: Variables): UserFolders {
  const home = homedir();
  const folder = (variable: string, usual: string): string => {
    const [chosen = ''] = env[variable]?.split(':') ?? [];
    return isAbsolute(chosen) ? chosen : join(home, usual);
  };
  return {
    home,
    config: folder('XDG_CONFIG_HOME', '.config'),
    cache: folder('XDG_CACHE_HOME', '.cache'),
    data: folder('XDG_DATA_HOME', '.local/share'),
    cargo: folder('CARGO_HOME', '.cargo'),
    go: folder('GOPATH', 'go'),
    gradle: folder('GRADLE_USER_HOME', '.gradle'),
  };
}

/** The paths under a folder, from names that are separated by white space. */
export function under(folder: string, names: string): string[] {
  return names.split(/\s+/).map((name) => join(folder, name));
}
