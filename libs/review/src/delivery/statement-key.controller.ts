import { Public } from '@farhand/identity';
import { STATEMENT_KEY_PATH } from '@farhand/protocol';
import { Controller, Get, Header } from '@nestjs/common';
import { Signer } from './signer.js';

@Public()
@Controller()
export class StatementKeyController {
  constructor(private readonly signer: Signer) {}

  @Get(STATEMENT_KEY_PATH)
  @Header('content-type', 'application/x-pem-file')
  publicKey(): Promise<string> {
    return this.signer.publicKey();
  }
}
