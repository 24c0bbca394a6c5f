export abstract class OAuthOptions {
  abstract readonly enabled: boolean;
  /** Addresses and ranges, not public, from which a client's metadata document may still be fetched. */
  abstract readonly privateAddresses: readonly string[];
  /** For `farhand share`: no grant outlives the process. */
  abstract readonly endGrantsAtStart: boolean;
}
