export const SCOPES = [
  'runtime:read',
  'project:read',
  'project:write',
  'job:run',
  'session:collaborate',
  'communication:read',
  'communication:manage',
] as const;

export type Scope = (typeof SCOPES)[number];

/** Who is calling. Everything durable belongs to `ownerId`, which outlives any one credential. */
export interface Principal {
  ownerId: string;
  scopes: readonly Scope[];
}
