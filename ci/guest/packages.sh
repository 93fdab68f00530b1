#!/usr/bin/env bash
# Unpacks Debian packages of the guest's architecture into the cache. Nothing is installed: apt
# runs on the machine's sources with lists, downloads and an empty status file of its own.
# shellcheck disable=SC2154 # check-vm sets cache, architecture and triplet

say() {
	echo "${0##*/}: $*" >&2
}

# give_up STATUS MESSAGE
give_up() {
	# shellcheck disable=SC2034 # check-vm's exit trap reads it
	status=$1
	say "$2"
	exit "$1"
}

private_apt() {
	local state=$cache/apt-$architecture program=$1
	shift
	local options=(-o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status"
		-o "Dir::State::extended_states=$state/extended" -o "Dir::Cache=$state"
		-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
		-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1 -o Acquire::Languages=none)

	if [[ ! -e $state/status ]] || [[ $(find "$state/status" -mmin +720) ]]; then
		mkdir -p "$state/lists/partial" "$state/archives/partial"
		touch -d '1 year ago' "$state/status"
		apt-get "${options[@]}" -qq update >&2
		touch "$state/status"
	fi
	"$program" "${options[@]}" "$@"
}

# unpack FOLDER alone|with-dependencies PACKAGE...
unpack() {
	local folder=$1 extent=$2 downloads package link
	shift 2
	[[ $(cat "$folder/.packages" 2>/dev/null) == "$*" ]] && return
	say "downloading $* for $architecture"
	rm -rf "$folder"
	downloads=$folder/.downloads
	mkdir -p "$downloads/partial"
	if [[ $extent == alone ]]; then
		(cd "$downloads" && private_apt apt-get -qq download "$@")
	else
		private_apt apt-get -qq -y -o "Dir::Cache::archives=$downloads" --download-only \
			--no-install-recommends install "$@"
	fi >&2 || give_up 3 "cannot download $* for $architecture from this machine's apt sources"
	for package in "$downloads"/*.deb; do
		dpkg-deb --extract "$package" "$folder"
	done
	rm -rf "$downloads"
	# Absolute links would lead out of the folder, to the host's files.
	while IFS= read -r -d '' link; do
		ln -sfnr "$folder$(readlink "$link")" "$link"
	done < <(find "$folder" -type l -lname '/*' -print0)
	# Debian 13 has no /lib of its own, though its linker scripts name it.
	[[ -e $folder/lib ]] || ln -s usr/lib "$folder/lib"
	echo "$*" >"$folder/.packages"
}

# Sets `kernel` and `modules` from a metapackage such as linux-image-amd64.
fetch_debian_kernel() {
	local folder=$cache/$1 package
	if [[ -e $folder/.packages ]]; then
		package=$(<"$folder/.packages")
	else
		package=$(private_apt apt-cache depends "$1" 2>/dev/null |
			awk '/Depends: linux-image-/ { print $2; exit }')
		[[ $package ]] ||
			give_up 2 "apt's sources have no package $1; give a kernel with --kernel PATH"
	fi
	unpack "$folder" alone "$package"
	kernel=$(echo "$folder"/boot/vmlinu[xz]-*)
	modules=${kernel#"$folder"/boot/vmlinu[xz]-}
	[[ -e $folder/lib/modules/$modules/modules.dep ]] ||
		PATH=$PATH:/sbin:/usr/sbin depmod --basedir "$folder" "$modules"
	modules=$folder/lib/modules/$modules
}

# Sets `sysroot` to a tree with the libraries that linesman is built against.
fetch_sysroot() {
	local libraries
	read -ra libraries < <("$source_tree/ci/install-deps" --list libraries)
	sysroot=$cache/sysroot-$architecture
	unpack "$sysroot" with-dependencies "${libraries[@]}"
}

# Sets `compiler` to one for $sysroot. make splits CC at spaces, so it goes by a link in folder $1.
choose_compiler() {
	local link=$1/sysroot
	ln -sfn "$sysroot" "$link"
	# Debian's cross compiler looks in its own C library before the sysroot's. The two can be
	# different updates, whose headers do not mix, so all comes from the sysroot.
	# shellcheck disable=SC2034 # for the caller
	compiler=("$triplet-gcc" "--sysroot=$link" -nostdinc "-B$link/usr/lib/$triplet"
		-isystem "$("$triplet-gcc" -print-file-name=include)"
		-isystem "$link/usr/include/$triplet" -isystem "$link/usr/include")
}
