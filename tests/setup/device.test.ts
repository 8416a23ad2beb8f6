import { expect, test } from "bun:test";
import { linuxUsers, macUsers, realSerial } from "../../src/setup/fleet/device.ts";

test("Linux's people have a uid from 1000, and are listed once", () => {
  const passwd = [
    "daemon:x:999:1::/srv:",
    "ann:x:1000:100:Ann,,,:/home/a b:/bin/sh",
    "nobody:x:65534:1::/:",
    "+::::::",
  ];
  expect(linuxUsers([...passwd, passwd[1], ""].join("\n"))).toEqual([
    { name: "ann", uid: 1000, gid: 100, home: "/home/a b", shell: "/bin/sh" },
  ]);
});

test("macOS's people have a uid from 500 and a home of their own under /Users", () => {
  const record = ([name, uid, dir]) =>
    `name: ${name}\npassword: *\nuid: ${uid}\ngid: 20\ndir: ${dir}\nshell: /bin/zsh\n\n`;
  const accounts = [
    ["_www", 70, "/Users/www"],
    ["nobody", -2, "/var/empty"],
    ["ann", 501, "/Users/ann"],
    ["hidden", 502, "/var/hidden"],
    ["Guest", 503, "/Users/Guest"],
    ["shared", 504, "/Users/Shared"],
  ];
  expect(macUsers(accounts.map(record).join(""))).toEqual([
    { name: "ann", uid: 501, gid: 20, home: "/Users/ann", shell: "/bin/zsh" },
  ]);
});

test("a placeholder is no serial number", () => {
  const placeholders = [undefined, "\n", "0000-0000", "To Be Filled By O.E.M.", "Default string", "uninitialized\n"];
  expect(placeholders.filter(realSerial)).toEqual([]);
  expect(realSerial("C02XK1JHJG5H\n")).toBe("C02XK1JHJG5H");
});
