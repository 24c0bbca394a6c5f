import { Public, PublicAddress } from '@farhand/identity';
import { Controller, Get, Inject, type Type } from '@nestjs/common';

export const OPERATION_CONTROLLERS = Symbol('operation controllers');

@Public()
@Controller('api/admin')
export class DocumentController {
  constructor(
    @Inject(OPERATION_CONTROLLERS) private readonly controllers: Type<object>[],
    private readonly address: PublicAddress,
  ) {}

  @Get('openapi.json')
  async document(): Promise<object> {
    const { openApiDocument } = await import('./openapi.js');
    return openApiDocument(this.controllers, this.address.public);
  }
}
