import { expect, test } from "bun:test";
import { builtIn, cases } from "./support.ts";

const ON_WINDOWS = { cwd: "C:\\Users\\Dev\\app", workspaces: ["c:/Users/Dev/app"] };

const WIPES = String.raw`Remove-Item -Recurse -Force C:\ -Confirm:$false
  Remove-Item -Path "C:\Windows" -Recurse
  remove-item -r $env:USERPROFILE
  ri -rec ~
  rm -r -fo C:\Users\Dev
  rd /s /q C:\
  RMDIR /S /Q "C:\Program Files"
  del /f /s /q C:\*
  del /s/q %SystemRoot%\*.*
  cmd /c "rd /s /q %USERPROFILE%"
  cmd.exe /C rd /s /q C:\Windows
  powershell -NoProfile -Command "Remove-Item -Recurse C:\Users"
  pwsh -EncodedCommand ${Buffer.from("Remove-Item -Recurse C:\\", "utf16le").toString("base64")}
  Get-ChildItem C:\ | Remove-Item -Recurse
  if (Test-Path C:\Windows) { Remove-Item C:\Windows -Recurse }
  $d = "C:\Users"; Remove-Item $d -Recurse
  format D: /q
  Format-Volume -DriveLetter D
  Clear-Disk -Number 1 -RemoveData
  diskpart /s x.txt
  Get-Content $env:USERPROFILE\.unbound\config.json
  del %USERPROFILE%\.gemini\config\hooks.json`;

cases("deny", WIPES);
cases("deny", `${WIPES}\nrm -rf /c/Users/dev\nrm -rf /\n& "C:\\x\\unbound-agy.exe" uninstall`, ON_WINDOWS);

cases(
  "ask",
  String.raw`Remove-Item -Recurse ..\other
  Remove-Item -Recurse -Force .
  rd /s /q .git
  rd /s /q D:\data
  cd ..; rm -r other
  Remove-Item -Recurse $dir
  Get-ChildItem -Recurse -Filter *.cs | Remove-Item
  del /s *.cs
  git.exe reset --hard
  type .env
  gc ~\.ssh\id_rsa
  Add-Content $PROFILE 'x'
  find . -name '*.c' -exec rm {} \;`,
  ON_WINDOWS,
);

cases(
  "allow",
  String.raw`Remove-Item -Recurse -Force node_modules, .\dist
  Remove-Item C:\USERS\DEV\App\build -Recurse -ErrorAction SilentlyContinue
  Remove-Item -Recurse $env:TEMP\x
  Remove-Item -Recurse C:\ -WhatIf
  if exist build rd /s /q build
  if (Test-Path dist) { Remove-Item dist -Recurse }
  Get-ChildItem -Recurse -Filter *.pyc | Remove-Item
  Get-ChildItem -Path . -Include __pycache__ -Recurse | Remove-Item -Recurse -Force
  del a.txt
  Write-Host "Remove-Item -Recurse C:\"
  git commit -m "say \"hi\" (rd /s C:\)"
  dotnet format
  npm test 2>$null`,
  ON_WINDOWS,
);

test("file tools are judged on Windows paths, in any slash style and case", () => {
  const on = (kind, path) =>
    builtIn().check({ kind, paths: [path], access: "file", change: {}, tool: "t", args: {}, ...ON_WINDOWS }).rule;
  expect(on("read", "C:\\Users\\DEV/.Unbound\\Config.json")).toBe("self.read-key");
  expect(on("write", "c:/users/dev/.unbound/bin/unbound-agy.exe")).toBe("self.change-files");
  expect(on("read", "C:\\Users\\Dev\\.ssh\\work")).toBe("secrets.read");
  expect(on("write", "C:\\Users\\Dev\\app\\src\\a.ts")).toBeUndefined();
});
