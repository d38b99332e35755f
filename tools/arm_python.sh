#!/usr/bin/env bash
# Makes FOLDER a virtual environment of Debian's aarch64 Python, run by qemu's user-mode
# emulation: `tools/arm_python.sh FOLDER`. Its `cc` and `g++` compile for aarch64. It needs
# apt, qemu-user-static and g++-aarch64-linux-gnu, but not root.
set -euo pipefail
mkdir -p "$1"/{bin,apt/lists/partial,apt/archives/partial}
folder=$(realpath "$1")
root=$folder/root

# With an empty status file, apt downloads every dependency.
: >"$folder/apt/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
  -o "Dir::State=$folder/apt" -o "Dir::State::status=$folder/apt/status"
  -o "Dir::Cache=$folder/apt" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends python3 libpython3-dev libstdc++6
for package in "$folder"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done

# -0 makes this script sys.executable, so that subprocesses are emulated too.
echo "home = $root/usr/bin" >"$folder/pyvenv.cfg"
cat >"$folder/bin/python" <<SCRIPT
#!/bin/sh
exec qemu-aarch64-static -L "$root" -0 "\$0" "$root/usr/bin/python3" "\$@"
SCRIPT
for names in cc:gcc g++:g++; do
  cat >"$folder/bin/${names%:*}" <<SCRIPT
#!/bin/sh
exec aarch64-linux-gnu-${names#*:} -idirafter "$root/usr/include" "\$@"
SCRIPT
done
chmod +x "$folder"/bin/*
