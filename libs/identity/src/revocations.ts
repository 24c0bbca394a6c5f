import { Injectable } from '@nestjs/common';
import { Subject } from 'rxjs';

/** The id of each owner who has just lost a credential. Whoever holds a connection open checks it again. */
@Injectable()
export class Revocations extends Subject<string> {}
