import { Public, PublicAddress } from '@farhand/identity';
import { aliasAt } from '@farhand/sign-in';
import { SCOPES } from '@farhand/tooling';
import { Controller, Get, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { AUTH_METHODS, MCP_PATHS, ROUTES, queryOf } from '../protocol.js';

/** Written out here, since oidc-provider's own document would load it, and offers OpenID features that are not served. */
@Public()
@Controller('.well-known')
export class MetadataController {
  constructor(private readonly address: PublicAddress) {}

  /** RFC 9728. */
  @Get(['oauth-protected-resource', 'oauth-protected-resource/*'])
  resource(@Req() { url, headers }: FastifyRequest): object {
    const path = MCP_PATHS.find((candidate) => url.split('?', 1)[0]?.endsWith(candidate)) ?? '/mcp';
    return {
      resource: (aliasAt(this.address.public, headers.host) ?? this.address.public) + path + queryOf(url),
      resource_name: 'Farhand',
      authorization_servers: [this.address.public],
      scopes_supported: SCOPES,
      bearer_methods_supported: ['header'],
    };
  }

  /** RFC 8414. A public URL with a path puts that path after the well-known name. */
  @Get(['oauth-authorization-server', 'oauth-authorization-server/*'])
  server(): object {
    const issuer = this.address.public;
    return {
      issuer,
      authorization_endpoint: issuer + ROUTES.authorization,
      token_endpoint: issuer + ROUTES.token,
      registration_endpoint: issuer + ROUTES.registration,
      revocation_endpoint: issuer + ROUTES.revocation,
      // Every client gets a refresh token, but some hosts use one only if they see this scope.
      scopes_supported: [...SCOPES, 'offline_access'],
      response_types_supported: ['code'],
      response_modes_supported: ['query'],
      grant_types_supported: ['authorization_code', 'refresh_token'],
      code_challenge_methods_supported: ['S256'],
      token_endpoint_auth_methods_supported: AUTH_METHODS,
      revocation_endpoint_auth_methods_supported: AUTH_METHODS,
      authorization_response_iss_parameter_supported: true,
      client_id_metadata_document_supported: true,
    };
  }
}
