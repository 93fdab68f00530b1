#!/usr/bin/env bash
# Assembles the guest's root file system in $root.
# shellcheck disable=SC2154 # check-vm sets root, build, sysroot, triplet, modules and staged

# Copies a shared library by its soname, with those that it needs in turn.
add_library() {
	local folder
	[[ -e $root/lib/$1 ]] && return
	for folder in "usr/lib/$triplet" "lib/$triplet" usr/lib lib; do
		if [[ -e $sysroot/$folder/$1 ]]; then
			cp -L "$sysroot/$folder/$1" "$root/lib/$1"
			add_libraries_of "$root/lib/$1"
			return
		fi
	done
	give_up 3 "the guest needs $1, which is not in ${sysroot:-this machine}'s library folders"
}

add_libraries_of() {
	local name
	for name in $(readelf -dW "$1" 2>/dev/null | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		add_library "$name"
	done
}

# Copies a file to the same path in the guest; a program is put on the PATH too.
add_file() {
	local path
	path=$(realpath -se -- "$1") || give_up 2 "cannot find $1"
	mkdir -p "$root${path%/*}"
	cp -rLT "$path" "$root$path"
	if [[ -f $path && -x $path ]]; then
		ln -sf "$path" "$root/usr/local/bin/"
		add_libraries_of "$path"
	fi
}

# Copies modules in the order of loading, each after those that it needs.
add_modules() {
	local name line files index file
	for name in "$@"; do
		line=$(grep -m1 -E "/$name\.ko(\.xz)?:" "$modules/modules.dep") || continue
		read -ra files <<<"${line/:/}"
		for ((index = ${#files[@]} - 1; index >= 0; index--)); do
			file=/modules/$(basename "${files[index]}" .xz)
			[[ -e $root$file ]] && continue
			xz --decompress --force --stdout "$modules/${files[index]}" >"$root$file"
			echo "$file" >>"$root/modules/order"
		done
	done
}

# Quotes words for the guest's shell, which is not bash.
quote() {
	local word
	for word in "$@"; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# Puts the stage's prompter in the place of these workloads.
add_prompter() {
	local name
	mkdir "$root/opt/linesman/rehearsed"
	for name in "$@"; do
		mv "$root/opt/linesman/workloads/$name" "$root/opt/linesman/rehearsed/"
		cp "$source_tree/ci/kernel/stage/prompter" "$root/opt/linesman/workloads/$name"
	done
}

lay_out_root() {
	local program
	mkdir -p "$root"/{bin,lib,proc,sys,dev,tmp,modules,results,opt/linesman,usr/local/bin}
	ln -s lib "$root/lib64"
	cp "$(find "$cache/busybox-$architecture" -type f -path '*bin/busybox')" "$root/bin/"
	cp "$source_tree/ci/guest/init" "$root/init"
	if [[ $bundle ]]; then
		cp "$bundle/bin/linesman" "$root/opt/linesman/"
		cp -r "$bundle/libexec/linesman" "$root/opt/linesman/workloads"
		cp -r "$bundle/share/linesman" "$root/opt/linesman/share"
	else
		cp -r "$build"/{linesman,workloads,share} "$root/opt/linesman/"
	fi
	for program in "$root"/opt/linesman/{linesman,workloads/*}; do
		add_libraries_of "$program"
	done
	[[ ! -e $root/lib/libc.so.6 ]] || add_library libpfm.so.4 # loaded when needed
	add_library libgcc_s.so.1 # loaded by pthread_exit()
	[[ -z $staged ]] || add_prompter sharing memory-latency
	touch "$root/modules/order"
	[[ -z $modules ]] || add_modules virtio_pci 9pnet_virtio 9p crc8
}

pack_root() {
	chmod 755 "$root"
	(cd "$root" && find . -print0 | cpio --quiet --null --create --format newc --owner 0:0) >"$1"
}
