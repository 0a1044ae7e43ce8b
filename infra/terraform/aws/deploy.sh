# shellcheck shell=bash
# Sets up one machine, and starts or upgrades its containers. Safe to run again.
# deploy.tf puts the variables before this.
set -euo pipefail
exec >>/var/log/pqdns-deploy.log 2>&1
export HOME=/root DEBIAN_FRONTEND=noninteractive PATH=$PATH:/snap/bin
cloud-init status --wait || true

set_up_network() {
    echo 'network: {config: disabled}' >/etc/cloud/cloud.cfg.d/99-pqdns.cfg
    rm -f /etc/netplan/50-cloud-init.yaml
    # The internet carries 1,500 bytes. At EC2's 9,001 the edge would not fragment, and its large
    # answers would be lost on the way.
    install -m 600 /dev/stdin /etc/netplan/50-pqdns.yaml <<NETPLAN
network:
  version: 2
  ethernets:
    main:
      match: {macaddress: "$MAC"}
      dhcp4: true
      dhcp4-overrides: {use-mtu: false}
      accept-ra: true
      mtu: 1500
      ipv6-mtu: 1500
      addresses: [$ADDRESSES]
NETPLAN
    netplan apply
    printf 'net.core.%smem_max = 4194304\n' r w >/etc/sysctl.d/50-pqdns.conf
    sysctl --system
}

set_up_data_disk() {
    local disk=/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_$DATA_DISK found=0
    until [ -e "$disk" ]; do sleep 2; done
    # Only status 2 means that the disk is blank.
    blkid --probe "$disk" || found=$?
    if [ "$found" = 2 ]; then mkfs.ext4 "$disk"; fi
    mkdir -p /var/lib/docker/volumes
    grep -q "$disk" /etc/fstab || echo "$disk /var/lib/docker/volumes ext4 defaults,nofail 0 2" >>/etc/fstab
    mountpoint /var/lib/docker/volumes || mount /var/lib/docker/volumes
    resize2fs "$disk"
}

set_up_docker() {
    # The containers in the machine's own network must not reach its credentials.
    install -D -m 644 /dev/stdin /etc/systemd/system/docker.service.d/pqdns.conf <<'UNIT'
[Unit]
RequiresMountsFor=/var/lib/docker/volumes
[Service]
ExecStartPre=/usr/sbin/iptables -A OUTPUT -d 169.254.169.254 -m owner --uid-owner 10053 -j REJECT
UNIT
    apt-get -o DPkg::Lock::Timeout=600 update
    apt-get -o DPkg::Lock::Timeout=600 install -y docker.io docker-buildx docker-compose-v2 unzip
    snap list aws-cli || snap install --classic aws-cli
    # For the compilers.
    if [ ! -e /swap ]; then fallocate -l 4G /swap && chmod 600 /swap && mkswap /swap; fi
    swapon /swap || true
}

fetch_source() {
    aws s3 cp "$SOURCE" /opt/pqdns.zip
    rm -rf /opt/pqdns
    unzip -q /opt/pqdns.zip -d /opt/pqdns
    cd /opt/pqdns
}

start_primary() {
    echo "$SETTINGS" >.env
    docker compose build
    docker compose up --detach --remove-orphans --wait
    for name in $SECONDARIES; do
        # Through a file, since every user can read a command line.
        (umask 077 && docker compose run --rm -T setup invite "$name" >/run/pqdns-invitation </dev/null)
        aws ssm put-parameter --name "$PARAMETERS/$name" --type SecureString --overwrite \
            --tier Intelligent-Tiering --value file:///run/pqdns-invitation
        rm /run/pqdns-invitation
    done
}

start_secondary() {
    echo COMPOSE_FILE=docker-compose.secondary.yml >.env
    docker compose build
    until aws ssm get-parameter --name "$PARAMETERS/$HOST" --with-decryption --output text \
        --query Parameter.Value | docker compose run --rm -T setup join; do
        sleep 30
    done
    docker compose up --detach --force-recreate --remove-orphans --wait
}

set_up_network
if [ "$HOST" = ns1 ]; then set_up_data_disk; fi
set_up_docker
fetch_source
if [ "$HOST" = ns1 ]; then start_primary; else start_secondary; fi
docker image prune --force
