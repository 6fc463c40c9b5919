import { expect, test } from 'vitest';
import { check } from '../../src/common/check.js';
import { addressRefusal, allowAddressesField, literalRefusal } from '../../src/outbound/address.policy.js';

const ranges = (...entries) => check('allowAddresses', allowAddressesField, entries);
const EVERYTHING = ranges('0.0.0.0/0', '::/0');

test.each(['93.184.215.14', '2606:4700::1111', '::ffff:93.184.215.14', '64:ff9b::5db8:d70e'])('%s is public', (ip) => {
  expect(addressRefusal(ip, [])).toBeUndefined();
});

test.each([
  ['127.0.0.1', '127.0.0.0/8'],
  ['10.1.2.3', ' 10.1.2.3 '],
  ['172.16.0.1', '172.16.0.0/12'],
  ['100.64.0.1', '100.64.0.0/10'],
  ['::1', '::1'],
  ['fd00::1', 'fd00::/8'],
  ['::ffff:127.0.0.1', '127.0.0.0/8'],
  ['::ffff:0:a00:1', '10.0.0.0/8'],
  ['::10.0.0.1', '10.0.0.0/8'],
  ['::a00:1', '10.0.0.0/8'],
  ['64:ff9b::a00:1', '10.0.0.0/8'],
  ['64:ff9b:1::5db8:d70e', '64:ff9b:1::/48'],
  ['2002:c0a8:101::1', '192.168.0.0/16'],
  ['2001:0:1:2:3:4:80ff:fffe', '127.0.0.1'],
])('%s needs allowAddresses, such as %s', (ip, entry) => {
  expect(addressRefusal(ip, ranges('192.0.2.0/24'))).toMatch(/add it to allowAddresses/);
  expect(addressRefusal(ip, ranges(entry))).toBeUndefined();
});

test.each([
  '169.254.1.1',
  'fe80::1',
  'fe80::1%eth0',
  '::ffff:169.254.1.1',
  '64:ff9b::a9fe:101',
  '2002:a9fe:101::',
  '0.0.0.0',
  '::',
  '224.0.0.1',
])('%s is refused whatever is allowed', (ip) => {
  expect(addressRefusal(ip, EVERYTHING)).toMatch(/always refused/);
});

test.each(['2130706433', '0x7f.1', '127.1', '[::ffff:7f00:1]'])('the host %s is seen to be loopback', (host) => {
  expect(literalRefusal(`http://${host}/`, [])).toMatch(/loopback/);
});

test.each(['localhost', '10/8', '10.0.0.0/33', '010.0.0.0/8', ''])('"%s" is no range', (entry) => {
  expect(() => ranges(entry)).toThrow('must be an IP address or a range');
});
