import { ForbiddenException, Inject, Injectable, Optional } from '@nestjs/common';
import { check } from '../../common/check.js';
import { NotFoundError } from '../../common/errors.js';
import { Fleet } from '../../fleet/fleet.service.js';
import { type Caller, may } from '../auth/caller.js';
import { FLEET_OPERATIONS } from './fleet.operations.js';
import { INSTALL_OPERATIONS } from './install.operations.js';
import { needsFleet, type Operation } from './operation.js';
import { SchedulerAdmin } from './scheduler-admin.service.js';
import { SCHEDULER_OPERATIONS } from './scheduler.operations.js';

const TABLE = { ...SCHEDULER_OPERATIONS, ...FLEET_OPERATIONS, ...INSTALL_OPERATIONS };

export type OperationName = keyof typeof TABLE;
export type InputOf<Name extends OperationName> = Parameters<(typeof TABLE)[Name]['run']>[0];
export type Results = { [Name in OperationName]: Awaited<ReturnType<(typeof TABLE)[Name]['run']>> };
export type ResultOf<Name extends OperationName> = Results[Name];

export const OPERATIONS: Record<OperationName, Operation> = TABLE;
export const OPERATION_NAMES = Object.keys(TABLE) as OperationName[];

/** Carries out operations. Roles are enforced here, so no way in can forget them. */
@Injectable()
export class Admin {
  constructor(
    private readonly scheduler: SchedulerAdmin,
    @Optional() @Inject(Fleet) private readonly fleet?: Fleet,
  ) {}

  get hasFleet(): boolean {
    return this.fleet !== undefined;
  }

  authorise(caller: Caller, name: OperationName): void {
    if (!may(caller, OPERATIONS[name].role)) throw new ForbiddenException('Your access is read-only.');
    if (needsFleet(OPERATIONS[name]) && !this.fleet) throw new NotFoundError('This app is not a fleet head.');
  }

  async perform<Name extends OperationName>(caller: Caller, name: Name, input: unknown): Promise<ResultOf<Name>> {
    this.authorise(caller, name);
    const operation = OPERATIONS[name];
    check('The request', operation.input, input);
    const services = { scheduler: this.scheduler, fleet: this.fleet?.as(caller.name) as Fleet, caller };
    return (await operation.run(input as never, services)) as ResultOf<Name>;
  }
}
