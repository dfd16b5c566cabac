# Cleans up after the jobs under the directory $1. Lines on the standard input:
#   + GROUP   a job's process group has started
#   - GROUP   it has ended
#   ? NAME    the job in $1/NAME may have processes outside its group
# The end of the input means that miniyt has closed or died.
root=$1
groups=()

# Kills the processes that have inherited a sandbox under $1. Only Linux shows their environment.
sweep() {
	for file in $(grep -lsF -e "MINIYT_SANDBOX=$1/" /proc/[0-9]*/environ); do
		file=${file#/proc/}
		kill -KILL "${file%/environ}"
	done
}

while read -r verb argument; do
	case $verb in
	+) groups[argument]=$argument ;;
	-) unset "groups[argument]" ;;
	\?)
		sweep "$root/$argument"
		# A process shows no environment while it starts a program, so look once more.
		{ sleep 1 && sweep "$root/$argument"; } &
		;;
	esac
done

for group in "${groups[@]}"; do
	kill -KILL -- "-$group"
done
sweep "$root"
rm -rf -- "$root" || { chmod -R u+rwx "$root" && rm -rf -- "$root"; }
