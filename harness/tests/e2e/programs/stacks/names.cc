// Ends in a wait under a template, a member function and the C++ library's own code.
#include <condition_variable>
#include <mutex>

namespace store
{

template <typename Item> class Queue
{
  public:
    __attribute__((noipa)) Item take()
    {
        std::unique_lock<std::mutex> guard(lock);

        filled.wait(guard, [this] { return count > 0; });
        return Item();
    }

  private:
    std::mutex lock;
    std::condition_variable filled;
    int count = 0;
};

} // namespace store

int main()
{
    static store::Queue<int> queue;

    return queue.take() + 1;
}
