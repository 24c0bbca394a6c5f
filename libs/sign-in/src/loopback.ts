export const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** The public URL under each other name of this machine, if it is on loopback. */
export function aliasesOf(publicUrl: string): string[] {
  const { hostname } = new URL(publicUrl);
  if (!LOOPBACK.includes(hostname)) return [];
  return LOOPBACK.filter((name) => name !== hostname).map((name) => publicUrl.replace(hostname, name));
}

/** The one that a request's `Host` names. The port counts, or a proxy that rewrites that header would pass for one. */
export function aliasAt(publicUrl: string, host: string | undefined): string | undefined {
  return aliasesOf(publicUrl).find((alias) => new URL(alias).host === host?.toLowerCase());
}
