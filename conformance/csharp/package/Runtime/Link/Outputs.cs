namespace Tightwire
{
    /// <summary>
    /// Where a link puts its results. The bytes are valid only during the call, and neither method
    /// may call the link.
    /// </summary>
    public interface ILinkOutput
    {
        /// <summary>Send this to the other end, as one UDP datagram.</summary>
        void SendPacket(Bytes packet);

        /// <summary>The other end's game sent this.</summary>
        void Deliver(Bytes datagram);
    }

    /// <summary>Where a server puts its results, on the same terms as `ILinkOutput`.</summary>
    public interface IServerOutput
    {
        void SendPacket(Bytes address, Bytes packet);

        void Deliver(ServerLink link, Bytes datagram);
    }
}
