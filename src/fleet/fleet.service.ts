import { Injectable } from '@nestjs/common';
import { type Enrolled, Enrollments } from './members/enrollments.service.js';
import type { EnrollOptions } from './members/install.fields.js';
import { type ReleaseInput, Releases } from './releases/releases.service.js';

@Injectable()
export class Fleet {
  private readonly actor = 'app';

  constructor(
    private readonly enrollments: Enrollments,
    private readonly releaseControls: Releases,
  ) {}

  async enroll(install: EnrollOptions): Promise<Enrolled> {
    return (await this.enrollments.enroll(this.actor, [install], () => 'enroll()'))[0]!;
  }

  enrollMany(installs: EnrollOptions[]): Promise<Enrolled[]> {
    return this.enrollments.enroll(this.actor, installs, (index) => `enrollMany(), item ${index}`);
  }

  async publishRelease(release: ReleaseInput): Promise<void> {
    await this.releaseControls.publish(this.actor, release);
  }
}
