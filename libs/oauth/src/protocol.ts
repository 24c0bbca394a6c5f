export const ROUTES = {
  authorization: '/oauth/authorize',
  token: '/oauth/token',
  registration: '/oauth/register',
  revocation: '/oauth/revoke',
};

export const PREFIX = {
  AccessToken: 'wc_oat_',
  RefreshToken: 'wc_ort_',
  AuthorizationCode: 'wc_oac_',
  secret: 'wc_csec_',
  preset: 'wc_client_',
  registered: 'wc_dcr_',
  grant: 'wc_grant_',
};

export const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post'] as const;

/** The addresses that a person may give a host. */
export const MCP_PATHS = ['/mcp', '/mcp/workflows'];

/** What every token is bound to. It stands for all the tool routes, REST included. */
export function resourceOf(publicUrl: string): string {
  return `${publicUrl}/mcp`;
}

/** The `WWW-Authenticate` parameter from which a host discovers OAuth, for a request to this route and query. */
export function resourceMetadataParameter(publicUrl: string, requestUrl: string): string {
  const [path = ''] = requestUrl.split('?', 1);
  const endpoint = MCP_PATHS.includes(path) ? path + queryOf(requestUrl) : '/mcp';
  return `resource_metadata="${publicUrl}/.well-known/oauth-protected-resource${endpoint}"`;
}

/** Hosts compare the metadata's `resource` with the address that the person typed, `?tools=readonly` and all. */
export function queryOf(requestUrl: string): string {
  const query = new URLSearchParams(/\?.*/.exec(requestUrl)?.[0]).toString();
  return query && `?${query}`;
}
