import { Public } from '@farhand/identity';
import { VERSION } from '@farhand/protocol';
import { ToolRegistry } from '@farhand/tooling';
import { Controller, Get } from '@nestjs/common';
import { ServerAddress } from '../http/server-address.js';
import { openApiDocument } from './openapi.js';

@Public()
@Controller()
export class PublicController {
  constructor(
    private readonly registry: ToolRegistry,
    private readonly address: ServerAddress,
  ) {}

  @Get('healthz')
  health(): { status: 'ok'; version: string } {
    return { status: 'ok', version: VERSION };
  }

  @Get('openapi.json')
  openApi(): object {
    return openApiDocument(this.registry.all(), this.address.public);
  }
}
