import { Public } from '@farhand/identity';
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

  @Get('openapi.json')
  openApi(): object {
    return openApiDocument(this.registry.all(), this.address.public);
  }
}
