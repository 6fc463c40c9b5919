import { Card, Empty, Table, Time } from '../ui/basics.js';
import { number } from '../ui/format.js';
import { Action } from '../ui/forms.js';
import { within } from './install-actions.js';
import type { Page } from './page.js';

export const enrolmentPage: Page = {
  path: 'enrolment',
  section: 'Fleet',
  menu: 'Enrolment',
  icon: 'M7.5 8.5l6-6M11.5 4.5l2 2M5.2 8a2.8 2.8 0 100 5.6 2.8 2.8 0 000-5.6z',
  async load({ ask }) {
    const [tokens, unlicensed, rings] = await Promise.all([ask('listTokens'), ask('listUnlicensed'), ask('listRings')]);
    const fields = {
      label: null,
      uses: null,
      expiresIn: null,
      ...within('defaults', { product: null, ring: null, server: null }),
    };
    return {
      title: 'Enrolment',
      subtitle: 'An install trades a token for a key of its own.',
      actions: (
        <Action
          operation="createToken"
          label="Make a token"
          kind="primary"
          fields={fields}
          choices={{ 'defaults.ring': rings }}
        />
      ),
      body: (
        <>
          <Card title="Tokens" flush>
            <Table
              label="Tokens"
              rows={tokens}
              keyOf={({ id }) => id}
              empty={<Empty title="No token can be used" />}
              columns={{
                Token: ({ label, id }) => label ?? id,
                'Uses left': ({ usesLeft }) => number(usesLeft),
                Made: ({ createdAt }) => <Time at={createdAt} />,
                Expires: ({ expiresAt }) => <Time at={expiresAt} />,
                _Actions: ({ id, label }) => (
                  <div class="row end">
                    <Action
                      operation="revokeToken"
                      values={{ id }}
                      label="Revoke"
                      subject={label ?? id}
                      kind="danger"
                      explanation="Installs that have enrolled with it keep their keys."
                    />
                  </div>
                ),
              }}
            />
          </Card>
          <Card title="Checked in with no key" flush>
            <Table
              label="Installs with no key"
              rows={unlicensed.slice(0, 200)}
              empty={<Empty title="No install has checked in without a key" />}
              columns={{
                URL: ({ url }) => url,
                Version: ({ version }) => version,
                'First seen': ({ firstSeenAt }) => <Time at={firstSeenAt} />,
                'Last seen': ({ lastSeenAt }) => <Time at={lastSeenAt} />,
              }}
            />
          </Card>
        </>
      ),
    };
  },
};
