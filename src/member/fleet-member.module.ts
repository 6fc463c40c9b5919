import { type DynamicModule, Module } from '@nestjs/common';
import { type AsyncOptions, optionsProvider } from '../common/async-options.js';
import { type RouteOptions, withDecorators } from '../http/controllers.js';
import { Responder } from '../http/responder.service.js';
import { FleetMember, type FleetMemberOptions, MEMBER_OPTIONS } from './fleet-member.service.js';
import { NudgeController } from './nudge.controller.js';

/** Makes this app a member of a fleet. It needs no database and no `LazyCronModule`. */
@Module({})
export class FleetMemberModule {
  static forRoot({ controllerDecorators, ...options }: FleetMemberOptions & RouteOptions): DynamicModule {
    return FleetMemberModule.forRootAsync({ controllerDecorators, useFactory: () => options });
  }

  static forRootAsync(options: AsyncOptions<FleetMemberOptions> & RouteOptions): DynamicModule {
    return {
      module: FleetMemberModule,
      global: true,
      imports: options.imports,
      controllers: [withDecorators(NudgeController, options.controllerDecorators)],
      providers: [optionsProvider(MEMBER_OPTIONS, options, (given) => given), Responder, FleetMember],
      exports: [FleetMember],
    };
  }
}
