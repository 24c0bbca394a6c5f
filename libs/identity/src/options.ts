import type { Credential } from './credentials.js';

export abstract class IdentityOptions {
  abstract readonly sharedKeysEnabled: boolean;
  /** Tokens that the process was started with, and that live only in its memory. */
  abstract readonly presets: readonly { token: string; credential: Credential }[];
  /** A user that always exists, with this as both id and name: the one person behind `farhand share`. */
  abstract readonly localUser: string | undefined;
  /** For each owner. 0 is no limit. */
  abstract readonly requestsPerMinute: number;
}

export abstract class PublicAddress {
  /** Where clients reach this server, without a final slash. */
  abstract readonly public: string;
}
