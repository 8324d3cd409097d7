#pragma once

#include "kube/cluster.h"
#include "kube/objects/service.h"
#include "kube/objects/storage.h"

namespace headroom::kube {

// Calls visit(resource, store, decode) for each kind of storage object.
template <class Visit>
void for_each_storage_kind(StorageStores& storage, Visit visit) {
  visit(kVolumeClaims, storage.claims, decode_volume_claim);
  visit(kVolumes, storage.volumes, decode_volume);
  visit(kStorageClasses, storage.classes, decode_storage_class);
  visit(kCsiNodes, storage.csi_nodes, decode_csi_node);
  visit(kCsiDrivers, storage.drivers, decode_csi_driver);
  visit(kStorageCapacities, storage.capacities, decode_storage_capacity);
  visit(kVolumeAttachments, storage.attachments, decode_volume_attachment);
}

// The same for all that bears on where a pod fits, other than pods and workloads.
template <class Visit>
void for_each_placement_kind(Cluster& cluster, Visit visit) {
  visit(kNodes, cluster.nodes, decode_node);
  visit(kNamespaces, cluster.namespaces, decode_namespace);
  visit(kServices, cluster.services, decode_service);
  for_each_storage_kind(cluster.storage, visit);
}

}  // namespace headroom::kube
