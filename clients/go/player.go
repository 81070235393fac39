// The three ways to fill a seat.

package backnine

import "backnine.example/backnine/gen/pb"

// Reserved is a player who gets a seat's token from the host.
func Reserved(name string) *pb.Player {
	return &pb.Player{Kind: pb.PlayerKind_PLAYER_KIND_RESERVED, Name: name}
}

// ReservedFor is [Reserved], with your own id for the player, which lists can filter by.
func ReservedFor(name, userID string) *pb.Player {
	player := Reserved(name)
	player.UserId = userID
	return player
}

// OpenSeat is a seat for whoever joins first.
func OpenSeat() *pb.Player { return &pb.Player{Kind: pb.PlayerKind_PLAYER_KIND_OPEN} }

// Bot is a built-in bot, such as "greedy", or a remote one.
func Bot(name string) *pb.Player {
	return &pb.Player{Kind: pb.PlayerKind_PLAYER_KIND_BOT, Name: name}
}
