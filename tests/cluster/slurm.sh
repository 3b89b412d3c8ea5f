#!/usr/bin/env bash
# slurm.sh COMMAND...   Run a command on the login node of a two-node Slurm cluster, which lasts as long as it does.
#
# It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. Each node has its own host name and
# network namespace, so ranks meet over TCP and reach nothing else. The configuration is mounted over /etc/slurm in
# a private mount namespace, and no process outlives the private process namespace: the machine is left as it was.
#
# Slurm takes each node for three cores of two threads, and keeps one core and some memory for itself. A line written
# to /run/cluster/power kills all on node1 without a word, and starts the node again.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin

if [ $$ != 1 ]; then
  exec unshare --pid --fork --kill-child --mount-proc --net --uts bash "$0" "$@"
fi

mount -t tmpfs none /run
state=/run/cluster
mkdir -p $state/{etc,controller,node1,node2}
cat > $state/hosts <<END
127.0.0.1 localhost
10.77.0.10 login
10.77.0.1 node1
10.77.0.2 node2
END
cat > $state/etc/slurm.conf <<END
ClusterName=test
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmctldPidFile=$state/controller.pid
SlurmdSpoolDir=$state/%n
SlurmdPidFile=$state/%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
KillWait=2
MinJobAge=43200
ReturnToService=2
NodeName=node[1-2] Sockets=1 CoresPerSocket=3 ThreadsPerCore=2 CoreSpecCount=1 RealMemory=8000 MemSpecLimit=1000 Features=quiet
PartitionName=tiny Nodes=ALL Default=YES MaxTime=2:00:00
END
# No control group is used, and naming a version keeps slurmd from looking for them.
echo CgroupPlugin=cgroup/v1 > $state/etc/cgroup.conf
mount --bind $state/hosts /etc/hosts
mount --bind $state/etc /etc/slurm

hostname login
ip link set lo up
ip link add switch type bridge
ip address add 10.77.0.10/24 dev switch
ip link set switch up

mungekey --create --keyfile $state/munge.key
munged --force --key-file $state/munge.key --socket $state/munge.socket --pid-file $state/munge.pid \
  --log-file $state/munge.log --seed-file $state/munge.seed
slurmctld -D > $state/controller.log 2>&1 &

boot() {
  ip netns exec "$1" unshare --uts sh -c "hostname $1; exec slurmd -D -c" > "$state/$1.log" 2>&1 &
}

for n in 1 2; do
  ip netns add node$n
  ip link add port$n type veth peer name eth0 netns node$n
  ip link set port$n master switch up
  ip -n node$n address add 10.77.0.$n/24 dev eth0
  ip -n node$n link set eth0 up
  ip -n node$n link set lo up
  boot node$n
done

mkfifo $state/power
while read -r < $state/power; do
  ip netns pids node1 | xargs kill -9 || true
  # As the controller would, minutes later.
  scontrol update NodeName=node1 State=DOWN Reason=power
  boot node1
  scontrol update NodeName=node1 State=RESUME || true
done > $state/power.log 2>&1 &

for _ in $(seq 60); do
  if [ "$(sinfo --noheader --states=idle --responding --format=%D 2> /dev/null)" = 2 ]; then
    # UCX would find that the nodes share their memory after all.
    UCX_TLS=tcp,self "$@"
    exit
  fi
  sleep 0.5
done
tail $state/*.log >&2
exit 1
