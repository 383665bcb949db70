package broker

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// serve answers one request. Every request of every client passes through here.
// A nil reply with no error means that the client expects none.
func (c *conn) serve(req kmsg.Request) (kmsg.Response, error) {
	switch req := req.(type) {
	case *kmsg.ApiVersionsRequest:
		return c.apiVersions(req)
	case *kmsg.SASLHandshakeRequest:
		return c.saslHandshake(req)
	case *kmsg.SASLAuthenticateRequest:
		return c.saslAuthenticate(req)
	}
	if !c.loggedIn.Load() {
		return nil, errors.New("this port needs a user and password: set the client's security.protocol to SASL_PLAINTEXT or SASL_SSL")
	}

	switch req := req.(type) {
	case *kmsg.ProduceRequest:
		return c.produce(req)
	case *kmsg.FetchRequest:
		return c.fetch(req)
	case *kmsg.ShareFetchRequest:
		req.MaxBytes, req.MaxWaitMillis = min(req.MaxBytes, maxFetch), clampWait(req.MaxWaitMillis)
		return c.relayShare(orEmpty(req.GroupID))
	case *kmsg.ShareAcknowledgeRequest:
		return c.relayShare(orEmpty(req.GroupID))
	case *kmsg.AlterShareGroupOffsetsRequest:
		return c.relayShare(req.GroupID)
	case *kmsg.DeleteShareGroupOffsetsRequest:
		return c.relayShare(req.GroupID)
	case *kmsg.OffsetForLeaderEpochRequest:
		return c.offsetForLeaderEpoch(req)

	case *kmsg.MetadataRequest:
		return c.metadata(req)
	case *kmsg.FindCoordinatorRequest:
		return mended(c, c.advertiseCoordinator)
	case *kmsg.DescribeClusterRequest:
		return mended(c, c.advertiseCluster)
	case *kmsg.DescribeTopicPartitionsRequest:
		return mended(c, fillLeaderLists)
	case *kmsg.ElectLeadersRequest:
		return c.electLeaders(req), nil

	case *kmsg.CreateTopicsRequest:
		return c.createTopics(req), nil
	case *kmsg.CreatePartitionsRequest:
		return c.createPartitions(req), nil
	case *kmsg.DeleteTopicsRequest:
		return c.deleteTopics(req)
	case *kmsg.DeleteRecordsRequest:
		return c.deleteRecords(req), nil
	case *kmsg.DescribeConfigsRequest:
		return c.describeConfigs(req)
	case *kmsg.AlterConfigsRequest:
		return c.alterConfigs(req), nil
	case *kmsg.IncrementalAlterConfigsRequest:
		return c.incrementalAlterConfigs(req)

	case *kmsg.JoinGroupRequest:
		return c.joinGroup(req)
	case *kmsg.HeartbeatRequest:
		return mended(c, func(resp *kmsg.HeartbeatResponse) { askToRejoin(&resp.ErrorCode) })
	case *kmsg.SyncGroupRequest:
		return mended(c, func(resp *kmsg.SyncGroupResponse) { askToRejoin(&resp.ErrorCode) })
	case *kmsg.LeaveGroupRequest:
		return mended(c, func(resp *kmsg.LeaveGroupResponse) { askToRejoin(&resp.ErrorCode) })
	case *kmsg.ListGroupsRequest:
		return c.listGroups(req)
	case *kmsg.DescribeGroupsRequest:
		return c.describeGroups(req)
	case *kmsg.ConsumerGroupDescribeRequest:
		return mended(c, c.nameAssignedTopics)
	case *kmsg.DeleteGroupsRequest:
		return c.deleteGroups(req)
	case *kmsg.OffsetCommitRequest:
		return c.offsetCommit(req)
	case *kmsg.OffsetFetchRequest:
		return c.offsetFetch(req)
	case *kmsg.OffsetDeleteRequest:
		return c.offsetDelete(req)

	case *kmsg.InitProducerIDRequest:
		return c.initProducerID(req)
	case *kmsg.AddPartitionsToTxnRequest:
		return c.addPartitionsToTxn(req)
	case *kmsg.AddOffsetsToTxnRequest:
		req.ProducerID = c.transactions.vouch(req.ProducerID, req.ProducerEpoch)
		return c.relayChanged()
	case *kmsg.WriteTxnMarkersRequest:
		return c.writeTxnMarkers(req)
	case *kmsg.TxnOffsetCommitRequest:
		return c.txnOffsetCommit(req)
	case *kmsg.EndTxnRequest:
		return c.endTxn(req)

	case *kmsg.DescribeACLsRequest, *kmsg.CreateACLsRequest, *kmsg.DeleteACLsRequest:
		return refuseACLs(req), nil
	}
	return c.relay()
}

// refuseACLs answers as Kafka does without an authorizer. kfake would store rules and not enforce them.
func refuseACLs(req kmsg.Request) kmsg.Response {
	code, message := refuse(kerr.SecurityDisabled, "brooklet has no ACLs: its one user may do everything").wire()
	switch req := req.(type) {
	case *kmsg.CreateACLsRequest:
		result := kmsg.CreateACLsResponseResult{ErrorCode: code, ErrorMessage: message}
		return &kmsg.CreateACLsResponse{Version: req.Version, Results: slices.Repeat([]kmsg.CreateACLsResponseResult{result}, len(req.Creations))}
	case *kmsg.DeleteACLsRequest:
		result := kmsg.DeleteACLsResponseResult{ErrorCode: code, ErrorMessage: message}
		return &kmsg.DeleteACLsResponse{Version: req.Version, Results: slices.Repeat([]kmsg.DeleteACLsResponseResult{result}, len(req.Filters))}
	}
	return &kmsg.DescribeACLsResponse{Version: req.GetVersion(), ErrorCode: code, ErrorMessage: message}
}

// distinct drops the items whose key came earlier, so that a small request cannot ask for a huge reply.
func distinct[T any, K comparable](items []T, key func(T) K) []T {
	seen := make(map[K]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		k := key(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}
