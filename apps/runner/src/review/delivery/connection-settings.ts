const OF_CONNECTION = /^((credential|http|ssh|lfs)\..+|core\.sshcommand)$/;

/** What a repository's own file may say. None of it can name a program that the owner has not installed. */
const HARMLESS: [key: RegExp, value: RegExp][] = [
  [/^credential(\..+)?\.(username|usehttppath)$|^http(\..+)?\.(extraheader|postbuffer)$/, /^/],
  [/^credential(\..+)?\.helper$/, /^[\w-]*$/],
  [/^core\.sshcommand$/, /^ssh( +(-i +[\w~./@-]+|-o *IdentitiesOnly=yes|-F +(\/dev\/null|none)))*$/],
  [/^lfs\.(push)?url$/, /^(https?|ssh):\/\//],
];

export type Setting = [key: string, value: string];

/**
 * The settings for reaching a remote, from `git config --list --show-scope -z`. The owner's files count in full. The
 * repository's does not, since a session wrote it if it made the repository or ran without the sandbox.
 */
export function connectionSettings(listing: string): Setting[] {
  return [...listing.matchAll(/([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)].flatMap(
    ([, scope = '', key = '', value = 'true']) => {
      const isOwners = ['system', 'global', 'unknown', 'command'].includes(scope);
      const isKept = isOwners
        ? OF_CONNECTION.test(key)
        : HARMLESS.some(([name, form]) => name.test(key) && form.test(value));
      return isKept ? [[key, value] satisfies Setting] : [];
    },
  );
}
