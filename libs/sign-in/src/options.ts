export interface OidcOptions {
  issuer: string;
  clientId: string;
  clientSecret: string | undefined;
  /** What the button calls the provider. */
  name: string;
  /** People whose verified email is in one of these domains get an account at their first sign-in. */
  signUpDomains: readonly string[];
}

interface TerminalOptions {
  /** Whom the code signs in. */
  username: string;
  /** Shows a code to the person at the terminal: one at the start, and another each time one is used. */
  show: (code: string) => void;
}

export abstract class SignInOptions {
  abstract readonly passwords: boolean;
  abstract readonly oidc: OidcOptions | undefined;
  /** For `farhand share`. With it, no sign-in outlives the process. */
  abstract readonly terminal: TerminalOptions | undefined;
}
